"""Kernel values of narrow rows, made and used in registers, with no matrix in between.

Targets are packed into panels, one lane to a row, and sources list only the features in which they
differ from the centre. So one-hot columns and counts cost what their nonzeros cost.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mercer import threads
from mercer.arrays import Array, Floats, Indices, Matrix, Precision
from mercer.gram.base import tiles
from mercer.gram.formula import (
    DOT,
    MANHATTAN,
    PANEL_BYTES,
    SQUARED_DISTANCE,
    Formula,
    profile,
)
from mercer.gram.vectors import VectorGram, as_dense
from mercer.gram.weights import Weights
from mercer.jit import compiled, inlined
from mercer.lanes import count, filled, load, maximum, store, widened
from mercer.rows import Rows

PROFILE_COST = 12
THREADED_COST = 2e7  # Multiply-adds below which waking a thread costs more than it saves.
TINY = 1e-37  # Keeps 0/0 out of χ², in either precision.


@dataclass(frozen=True, slots=True)
class Panels:
    """`values[panel, feature, lane]`. One more feature, the last, holds each row's own term."""

    values: Floats
    size: int

    def __len__(self) -> int:
        return self.size


class Sources(NamedTuple):
    """CSR rows whose `places` point into a panel, and the term that each adds to its measures."""

    values: Floats
    places: Array
    starts: Indices
    terms: Floats


class FusedGram(VectorGram[Panels]):
    def __init__(
        self,
        formula: Formula,
        vectors: Floats,
        centre: Floats,
        norms: Floats,
        precision: Precision,
        *,
        expand: bool,
        features_read: float,
    ) -> None:
        super().__init__(formula, vectors.shape[1], norms, precision)
        self.cost = features_read + PROFILE_COST
        self._vectors, self._centre, self._expand = vectors, centre, expand
        self._loop_formula = formula._replace(measure=DOT) if expand else formula
        self._like = np.empty(0, precision)

    @property
    def expands(self) -> bool:
        return self._expand

    def prepare(self, queries: Rows) -> Panels:
        return self._pack(as_dense(self.admit(queries)), np.arange(len(queries)))

    def subset(self, indices: Indices) -> Panels:
        return self._pack(self._vectors, indices)

    def block(self, sources: Indices, targets: Panels) -> Floats:
        panels, _, lanes = targets.values.shape
        block = np.empty((len(sources), panels * lanes), self.precision)
        self._sweep(_fill, self._compress(sources), targets, block)
        return block[:, : len(targets)]

    def apply(self, sources: Indices, weights: Matrix, targets: Panels) -> Floats:
        totals = self._sum(self._compress(sources), Weights.of(weights), targets)
        return totals[:, 0] if weights.ndim == 1 else totals

    def function(self, weights: Matrix) -> Callable[[Panels], Floats]:
        return partial(self._sum, self._compress(np.arange(self.size)), Weights.of(weights))

    def _sum(self, sources: Sources, weights: Weights, targets: Panels) -> Floats:
        totals = np.empty((len(targets), weights.outputs))
        self._sweep(_sum, sources, targets, weights, totals)
        return totals

    def _sweep(
        self, loop: Callable[..., None], sources: Sources, targets: Panels, *rest: Any
    ) -> None:
        def run(span: slice) -> None:
            loop(self._loop_formula, sources, targets.values, span.start, span.stop, *rest)

        panels = len(targets.values)
        work = len(sources.terms) * len(targets) * self.cost
        parts = 1 if work < THREADED_COST else threads.available()
        if parts == 1:
            run(slice(0, panels))
        else:  # With parts to spare, a thread that starts late just takes fewer.
            parts *= min(8, int(work // THREADED_COST))
            threads.spread(run, tiles(panels, -(-panels // parts)))

    def _pack(self, vectors: Floats, indices: Indices) -> Panels:
        return Panels(_pack(vectors, indices, self._centre, self._expand, self._like), len(indices))

    def _compress(self, indices: Indices) -> Sources:
        skip_zeros = self._loop_formula.measure == DOT
        return Sources(
            *_compress(self._vectors, indices, self._centre, self._expand, skip_zeros, self._like)
        )


@compiled
def _pack(vectors: Floats, indices: Indices, centre: Floats, expand: bool, like: Floats) -> Floats:
    lanes, width = count(filled(like, PANEL_BYTES, 0.0)), len(centre)
    panels = np.empty((-(-len(indices) // lanes), width + 1, lanes), like.dtype)
    for number in range(len(panels)):
        panel = panels[number]
        used = min(lanes, len(indices) - number * lanes)
        if used < lanes:
            for feature in range(width):
                store(panel, feature * lanes, filled(like, PANEL_BYTES, 0.0))
        for lane in range(used):
            row = vectors[indices[number * lanes + lane]]
            for feature in range(width):
                panel[feature, lane] = row[feature] - centre[feature]
        norms = widened(filled(like, PANEL_BYTES, 0.0))
        if expand:
            for feature in range(width):
                values = widened(load(panel, feature * lanes, norms))
                norms = norms + values * values
        store(panel, width * lanes, norms)
    return panels


@compiled
def _compress(
    vectors: Floats, indices: Indices, centre: Floats, expand: bool, skip_zeros: bool, like: Floats
) -> tuple[Floats, Array, Indices, Floats]:
    lanes, width = count(filled(like, PANEL_BYTES, 0.0)), len(centre)
    values = np.empty(len(indices) * width, like.dtype)
    places = np.empty(len(indices) * width, np.uint32)
    starts = np.empty(len(indices) + 1, np.intp)
    terms = np.empty(len(indices), like.dtype)
    end = starts[0] = 0
    for source in range(len(indices)):
        row = vectors[indices[source]]
        for feature in range(width):
            value = row[feature] - centre[feature]
            values[np.uintp(end)], places[np.uintp(end)] = value, feature * lanes
            end += (value != 0) | (not skip_zeros)
        norm = 0.0
        if expand:
            for k in range(starts[source], end):
                norm += np.float64(values[k]) * values[k]
                values[k] *= -2
        starts[source + 1], terms[source] = end, norm
    return values, places, starts, terms


@inlined
def _values(formula: Formula, sources: Sources, source: int, panels: Floats, origin: int) -> Any:
    """The kernel between one source and the panel at flat position `origin`."""
    like = filled(panels, PANEL_BYTES, 0.0)
    measures = load(panels, origin + (panels.shape[1] - 1) * count(like), like)
    measures = measures + sources.terms[np.uintp(source)]
    entries = range(np.uintp(sources.starts[source]), np.uintp(sources.starts[source + 1]))
    if formula.measure == DOT:
        for k in entries:
            measures = measures + load(panels, origin + sources.places[k], like) * sources.values[k]
    elif formula.measure == SQUARED_DISTANCE:
        for k in entries:
            gap = sources.values[k] - load(panels, origin + sources.places[k], like)
            measures = measures + gap * gap
    elif formula.measure == MANHATTAN:
        for k in entries:
            gap = sources.values[k] - load(panels, origin + sources.places[k], like)
            measures = measures + maximum(gap, 0.0 - gap)
    else:
        for k in entries:
            x, z = sources.values[k], load(panels, origin + sources.places[k], like)
            measures = measures + (x - z) / maximum(x + z, TINY) * (x - z)
    return profile(measures, formula)


@compiled
def _fill(
    formula: Formula, sources: Sources, panels: Floats, first: int, last: int, block: Floats
) -> None:
    _, depth, lanes = panels.shape
    for panel in range(first, last):
        for source in range(len(block)):
            values = _values(formula, sources, source, panels, panel * depth * lanes)
            store(block, source * block.shape[1] + panel * lanes, values)


@compiled
def _sum(
    formula: Formula,
    sources: Sources,
    panels: Floats,
    first: int,
    last: int,
    weights: Weights,
    totals: Floats,
) -> None:
    _, depth, lanes = panels.shape
    sums = np.empty((weights.outputs, lanes))
    for panel in range(first, last):
        for output in range(weights.outputs):
            store(sums, output * lanes, widened(filled(panels, PANEL_BYTES, 0.0)))
        for source in range(len(sources.terms)):
            values = _values(formula, sources, source, panels, panel * depth * lanes)
            for k in range(np.uintp(weights.starts[source]), np.uintp(weights.starts[source + 1])):
                at = weights.columns[k] * lanes
                store(sums, at, load(sums, at, values) + widened(values) * weights.values[k])
        for lane in range(min(lanes, len(totals) - panel * lanes)):
            for output in range(weights.outputs):
                totals[panel * lanes + lane, output] = sums[output, lane]
