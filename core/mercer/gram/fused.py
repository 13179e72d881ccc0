"""Kernel values of dense rows, made and used in the cache, with no matrix in between."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices, Matrix
from mercer.gram.base import KEEP_FROM_COST, tiles
from mercer.gram.formula import PADDING, PANEL_BYTES, Formula
from mercer.gram.measures import Sources, whole_tiles
from mercer.gram.panels import Packing, fill, make_sources, pack, weigh, weigh_each
from mercer.gram.square import Recipe
from mercer.gram.vectors import VectorGram, as_dense
from mercer.gram.weights import Weights
from mercer.rows import Rows

THREADED_COST = 2e7  # Multiply-adds below which waking a thread costs more than it saves.


@dataclass(frozen=True, slots=True)
class Panels:
    values: Floats
    size: int

    def __len__(self) -> int:
        return self.size


class FusedGram(VectorGram[Panels]):
    def __init__(self, formula: Formula, packing: Packing, norms: Floats, cost: float) -> None:
        super().__init__(formula, len(packing.centre), norms, packing.like.dtype.type)
        self.cost, self._packing = cost, packing
        self._lanes = PANEL_BYTES // packing.like.itemsize

    @property
    def expands(self) -> bool:
        return self._packing.expand

    @cached_property
    def recipe(self) -> Recipe | None:
        """Wide rows have none, since a row made alone costs several times one made with others."""
        is_cheap = self.cost < KEEP_FROM_COST
        return Recipe.computed(self._packing, self.diagonal()) if is_cheap else None

    def prepare(self, queries: Rows) -> Panels:
        packing = self._packing._replace(vectors=as_dense(self.admit(queries)))
        return Panels(pack(packing, np.arange(len(queries))), len(queries))

    def subset(self, indices: Indices) -> Panels:
        return Panels(pack(self._packing, indices), len(indices))

    def block(self, sources: Indices, targets: Panels) -> Floats:
        formula, listed = self._packing.formula, make_sources(self._packing, sources)
        shape = whole_tiles(len(sources)), len(targets.values) * self._lanes
        block = np.empty(shape, self.precision)

        def run(span: slice) -> None:
            fill(formula, listed, targets.values[span], span.start * self._lanes, block)

        self._sweep(run, len(sources), targets)
        return block[: len(sources), : len(targets)]

    def square(self, indices: Indices) -> Floats:
        """For dear values, only the strips up to the diagonal are made, and then mirrored."""
        if self.cost < KEEP_FROM_COST:
            return super().square(indices)
        panels, square = pack(self._packing, indices), np.empty((len(indices),) * 2, self.precision)

        def strip(span: slice) -> None:
            so_far = Panels(panels[: -(-span.stop // self._lanes)], span.stop)
            square[span, : span.stop] = values = self.block(indices[span], so_far)
            square[: span.start, span] = values[:, : span.start].T

        threads.spread(strip, tiles(len(indices), PADDING)[::-1])
        return square

    def apply(self, sources: Indices, weights: Matrix, targets: Panels) -> Floats:
        totals = self._weigh(make_sources(self._packing, sources), Weights.of(weights), targets)
        return totals[:, 0] if weights.ndim == 1 else totals

    def apply_each(
        self,
        sources: Indices,
        weights: Floats,
        source_starts: Indices,
        targets: Indices,
        target_starts: Indices,
    ) -> Floats:
        if len(source_starts) == 2:  # One large product is worth threads.
            return super().apply_each(sources, weights, source_starts, targets, target_starts)
        parts = sources, Weights.of(weights), source_starts, targets, target_starts
        return weigh_each(self._packing, *parts)[:, 0]

    def function(self, weights: Matrix) -> Callable[[Panels], Floats]:
        sources = make_sources(self._packing, np.arange(self.size))
        return partial(self._weigh, sources, Weights.of(weights))

    def _weigh(self, sources: Sources, weights: Weights, targets: Panels) -> Floats:
        formula, totals = self._packing.formula, np.empty((len(targets), weights.outputs))

        def run(span: slice) -> None:
            own = totals[span.start * self._lanes : span.stop * self._lanes]
            weigh(formula, sources, weights, targets.values[span], own)

        self._sweep(run, len(sources.terms), targets)
        return totals

    def _sweep(self, run: Callable[[slice], None], sources: int, targets: Panels) -> None:
        panels = len(targets.values)
        work = sources * len(targets) * self.cost
        parts = 1 if work < THREADED_COST else threads.available()
        if parts == 1:
            run(slice(0, panels))
        else:  # With parts to spare, a thread that starts late just takes fewer.
            parts *= min(8, int(work // THREADED_COST))
            threads.spread(run, tiles(panels, -(-panels // parts)))
