"""The one heavy primitive: a block of a kernel matrix, or such a block times weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sized
from functools import partial, reduce
from itertools import pairwise, starmap
from typing import Generic, TypeVar

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices, Matrix, Precision
from mercer.gram.square import Recipe
from mercer.gram.weights import Weights, accumulate
from mercer.rows import Rows

Targets = TypeVar("Targets", bound=Sized)

TILE_CELLS = 2**20
CACHED_CELLS, FEWEST_SOURCES = 2**16, 24  # A block that is read straight after it is written.
KEEP_FROM_COST = 100.0  # Cheaper values are computed again about as fast as they are read.


class Gram(ABC, Generic[Targets]):
    """The values k(xⱼ, z) between fixed rows xⱼ, the *sources*, and any rows z, the *targets*.

    Targets are prepared once, in whatever form suits the kernel, and then used many times.
    """

    size: int
    """The number of sources."""

    precision: Precision
    """The float type of the blocks."""

    cost: float
    """About how many multiply-adds one value takes, which decides whether values are kept."""

    @property
    def recipe(self) -> Recipe | None:
        """How compiled loops can get a row of values for themselves, where that is cheap."""
        return None

    @abstractmethod
    def prepare(self, queries: Rows) -> Targets:
        """New rows as targets."""

    @abstractmethod
    def subset(self, indices: Indices) -> Targets:
        """Some of the sources as targets."""

    @abstractmethod
    def block(self, sources: Indices, targets: Targets) -> Floats:
        """A new matrix with a row for each of `sources` and a column for each of `targets`."""

    def square(self, indices: Indices) -> Floats:
        """The symmetric block among some of the sources."""
        return self.block(indices, self.subset(indices))

    def apply(self, sources: Indices, weights: Matrix, targets: Targets) -> Floats:
        """Σⱼ weights[j]·k(xⱼ, z) for each target z, in float64: `block(...).T @ weights`.

        `weights` is a vector, or a dense or CSR matrix with a column for each output.
        """
        by_source = Weights.of(weights)
        spans = tiles(len(sources), max(FEWEST_SOURCES, CACHED_CELLS // max(1, len(targets))))
        shares = max(1, min(threads.cores(), len(spans)))

        def share_of(first: int) -> Floats:
            totals = np.zeros((by_source.outputs, len(targets)))
            for tile in spans[first::shares]:
                block = np.ascontiguousarray(self.block(sources[tile], targets))
                accumulate(block, tile.start, by_source, totals)
            return totals

        totals: Floats = reduce(np.add, threads.spread(share_of, range(shares)))
        return totals[0] if weights.ndim == 1 else totals.T

    def apply_each(
        self,
        sources: Indices,
        weights: Floats,
        source_starts: Indices,
        targets: Indices,
        target_starts: Indices,
    ) -> Floats:
        """`apply` between matching ranges of `sources` and `targets`, which are both sources."""
        ranges = (starmap(slice, pairwise(starts)) for starts in (source_starts, target_starts))
        return np.concatenate(
            [
                self.apply(sources[down], weights[down], self.subset(targets[across]))
                for down, across in zip(*ranges, strict=True)
            ]
        )

    def function(self, weights: Matrix) -> Callable[[Targets], Floats]:
        """`apply` over all sources, with whatever the targets do not change worked out once."""
        return partial(self.apply, np.arange(self.size), weights)

    @abstractmethod
    def diagonal(self) -> Floats:
        """k(xⱼ, xⱼ) for each source, in float64."""

    def roundoff(self) -> Floats:
        """For each source, the size of the rounding error in its values."""
        norms = np.sqrt(np.abs(self.diagonal()))
        return np.asarray(np.finfo(self.precision).eps * norms * norms.max(initial=0))


def tiles(size: int, step: int) -> list[slice]:
    """Slices of at most `step` that cover `size`."""
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]
