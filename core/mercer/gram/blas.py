"""Kernel values of wide dense rows: one matrix product, then the profile in place."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices, Matrix, Precision
from mercer.gram.base import tiles
from mercer.gram.formula import Formula, finish, padded
from mercer.gram.vectors import VectorGram, as_dense
from mercer.jit import compiled_sums
from mercer.rows import Rows

PASS_COST = 40  # What writing a block and reading it twice costs, in multiply-adds.
TARGETS_PER_PRODUCT = 1024


@dataclass(frozen=True, slots=True)
class Centred:
    """Rows less the centre, and the term that each adds to its measures, padded."""

    vectors: Floats
    terms: Floats

    def __len__(self) -> int:
        return len(self.vectors)


class BlasGram(VectorGram[Centred]):
    def __init__(
        self, formula: Formula, vectors: Floats, centre: Floats, norms: Floats, precision: Precision
    ) -> None:
        super().__init__(formula, vectors.shape[1], norms, precision)
        self.cost = self.width + PASS_COST
        self._vectors, self._centre = vectors, centre
        self._source_factor = -2.0 if self.expands else 1.0

    def prepare(self, queries: Rows) -> Centred:
        return self._gather(as_dense(self.admit(queries)), np.arange(len(queries)), 1.0)

    def subset(self, indices: Indices) -> Centred:
        return self._gather(self._vectors, indices, 1.0)

    def block(self, sources: Indices, targets: Centred) -> Floats:
        rows = self._gather(self._vectors, sources, self._source_factor)
        return self._block(rows, slice(None), targets)

    def function(self, weights: Matrix) -> Callable[[Centred], Floats]:
        rows = self._gather(self._vectors, np.arange(self.size), self._source_factor)
        return lambda targets: self.sum_tiles(
            lambda tile: self._block(rows, tile, targets), weights, targets
        )

    def _block(self, sources: Centred, tile: slice, targets: Centred) -> Floats:
        rows = sources.vectors[tile]
        block = np.empty((len(rows), padded(len(targets))), self.precision)
        block[:, len(targets) :] = 0

        def multiply(span: slice) -> None:
            with np.errstate(over="ignore", invalid="ignore"):  # Callers check the result.
                np.matmul(rows, targets.vectors[span].T, out=block[:, span])

        threads.spread(multiply, tiles(len(targets), TARGETS_PER_PRODUCT))
        finish(block, sources.terms[tile], targets.terms, self.formula)
        return block[:, : len(targets)]

    def _gather(self, vectors: Floats, indices: Indices, factor: float) -> Centred:
        rows = np.empty((len(indices), self.width), self.precision)
        terms = np.zeros(padded(len(indices)), self.precision)
        _gather(vectors, indices, self._centre, factor, rows, terms)
        return Centred(rows, terms if self.expands else np.zeros_like(terms))


@compiled_sums
def _gather(
    vectors: Floats, indices: Indices, centre: Floats, factor: float, rows: Floats, norms: Floats
) -> None:
    for position in range(len(indices)):
        vector, row, norm = vectors[indices[position]], rows[position], 0.0
        for feature in range(len(centre)):
            value = vector[feature] - centre[feature]
            row[feature] = value * factor
            norm += value * value
        norms[position] = norm
