"""Kernel values that are read from memory: all of them, or those that were dear to compute."""

from functools import cached_property
from typing import Any

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices, Matrix, read_only
from mercer.gram.base import TILE_CELLS, Gram, tiles
from mercer.gram.square import Recipe
from mercer.jit import compiled
from mercer.rows import Rows

READ_COST = 16.0
CELLS_PER_PART = 2**18
ROWS_PER_FILL = 96


class StoredGram(Gram[Indices]):
    """Source j's values are row `slots[j]` of a matrix. Targets are sources, never new rows.

    `roundoff` is that of making the values, which may be less than that of storing them.
    """

    cost = READ_COST

    def __init__(self, matrix: Floats, roundoff: Floats | float = 0.0) -> None:
        self.size = matrix.shape[1]
        self.precision = matrix.dtype.type
        self._matrix = read_only(matrix)
        self._slots = np.arange(self.size)
        self._roundoff = roundoff

    @cached_property
    def recipe(self) -> Recipe | None:
        return Recipe.stored(self._matrix)

    def prepare(self, queries: Rows) -> Indices:
        raise TypeError("Stored kernel values cover only the sources.")

    def subset(self, indices: Indices) -> Indices:
        return indices

    def block(self, sources: Indices, targets: Indices) -> Floats:
        block, slots = np.empty((len(sources), len(targets)), self.precision), self._slots[sources]
        threads.spread(
            lambda span: _gather(self._matrix, slots[span], targets, block[span]),
            tiles(len(sources), 1 + CELLS_PER_PART // (1 + len(targets))),
        )
        return block

    def apply(self, sources: Indices, weights: Matrix, targets: Indices) -> Floats:
        if weights.ndim > 1:
            return super().apply(sources, weights, targets)
        totals, slots = np.zeros(len(targets)), self._slots[sources]
        parts = 1 if len(sources) * len(targets) < CELLS_PER_PART else threads.available()
        threads.spread(
            lambda span: _combine(self._matrix, slots, weights, targets[span], totals[span]),
            tiles(len(targets), 1 + len(targets) // parts),
        )
        return totals

    def diagonal(self) -> Floats:
        return self._matrix.diagonal().astype(np.float64)

    def roundoff(self) -> Floats:
        return np.maximum(super().roundoff(), self._roundoff)


class KeptGram(StoredGram):
    """The Gram matrix among some `rows` of another, keeping those last used within a budget.

    It serves one solver.
    """

    recipe = None

    def __init__(self, inner: Gram[Any], rows: Indices, budget: int) -> None:
        itemsize = np.dtype(inner.precision).itemsize
        capacity = max(1, min(len(rows), budget // (len(rows) * itemsize)))
        self._store = np.empty((capacity, len(rows)), inner.precision)
        super().__init__(self._store)
        self._inner, self._rows = inner, rows
        self._everyone = inner.subset(rows)
        self._slots = np.full(len(rows), -1)
        self._owners = np.full(capacity, -1)
        self._last_used = np.zeros(capacity, np.intp)
        self._clock = 0

    def block(self, sources: Indices, targets: Indices) -> Floats:
        return self._inner.block(self._rows[sources], self._inner.subset(self._rows[targets]))

    def square(self, indices: Indices) -> Floats:
        """Rows that are not kept stay so: many of a working set's variables never move."""
        is_kept = self._slots[indices] >= 0
        kept, new = np.flatnonzero(is_kept), np.flatnonzero(~is_kept)
        block = super().block(indices, indices)  # This leaves the new rows unwritten.
        if len(new):
            among_new = self._inner.square(self._rows[indices[new]])
            _mirror(block, kept, new, np.ascontiguousarray(among_new))
        return block

    def apply(self, sources: Indices, weights: Matrix, targets: Indices) -> Floats:
        self._keep(sources)
        is_kept = self._slots[sources] >= 0
        totals = super().apply(sources[is_kept], weights[is_kept], targets)
        if not is_kept.all():
            others = self._inner.subset(self._rows[targets])
            totals += self._inner.apply(self._rows[sources[~is_kept]], weights[~is_kept], others)
        return totals

    def diagonal(self) -> Floats:
        return self._inner.diagonal()[self._rows]

    def roundoff(self) -> Floats:
        return self._inner.roundoff()[self._rows]

    def _keep(self, sources: Indices) -> None:
        """Compute the missing rows, as far as they fit in place of the least recently used."""
        self._clock += 1
        slots = self._slots[sources]
        self._last_used[slots[slots >= 0]] = self._clock
        missing = sources[slots < 0]
        oldest = np.argsort(self._last_used, kind="stable")[: len(missing)]
        spare = oldest[self._last_used[oldest] < self._clock]
        missing, evicted = missing[: len(spare)], self._owners[spare]
        self._slots[evicted[evicted >= 0]] = -1
        self._slots[missing], self._owners[spare] = spare, missing
        self._last_used[spare] = self._clock

        def fill(tile: slice) -> None:
            self._store[spare[tile]] = self._inner.block(self._rows[missing[tile]], self._everyone)

        height = min(ROWS_PER_FILL, 1 + 8 * TILE_CELLS // self.size)
        threads.spread(fill, tiles(len(missing), height))


@compiled
def _gather(matrix: Floats, slots: Indices, targets: Indices, block: Floats) -> None:
    for source in range(len(slots)):
        values, row = matrix[slots[source]], block[source]
        for target in range(len(targets) if slots[source] >= 0 else 0):
            row[target] = values[np.uintp(targets[target])]


@compiled
def _combine(
    matrix: Floats, slots: Indices, weights: Floats, targets: Indices, totals: Floats
) -> None:
    """totals = Σⱼ weights[j]·matrix[slots[j], targets], in one sweep if the targets lie close."""
    first, last = matrix.shape[1], 0
    for target in targets:
        first, last = min(first, target), max(last, target + 1)
    if last - first > 3 * len(targets):
        for source in range(len(slots)):
            values, weight = matrix[slots[source]], weights[source]
            for target in range(len(targets)):
                totals[target] += weight * values[np.uintp(targets[target])]
        return
    sums = np.zeros(max(0, last - first))
    for source in range(len(slots)):
        values, weight = matrix[slots[source], first:last], weights[source]
        for target in range(len(sums)):
            sums[target] += weight * values[target]
    for target in range(len(targets)):
        totals[target] = sums[targets[target] - first]


@compiled
def _mirror(block: Floats, kept: Indices, new: Indices, among_new: Floats) -> None:
    """Fill the rows `new` of a symmetric block whose rows `kept` are known."""
    for a in range(len(new)):
        row = block[new[a]]
        for b in range(len(new)):
            row[new[b]] = among_new[a, b]
    for first in range(0, len(kept), 32):  # A few rows at a time, which stay in the cache.
        for row_index in new:
            for k in range(first, min(first + 32, len(kept))):
                block[row_index, kept[k]] = block[kept[k], row_index]
