"""Dense rows packed for the innermost loops, and the sweeps of those loops over many panels.

Rows are taken from a centre, and sources may leave out the features in which they equal it. So
one-hot columns and counts cost what their nonzeros cost.
"""

from typing import NamedTuple

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.gram.formula import PANEL_BYTES, Formula
from mercer.gram.measures import LINE_BYTES, TILE_SOURCES, Sources, fill_panel, whole_tiles
from mercer.gram.weights import Weights
from mercer.jit import compiled, compiled_sums, inlined
from mercer.lanes import count, filled, load, store, store_across, widened

SOURCES_AT_ONCE = 4 * TILE_SOURCES
SIDE, SIDE_BYTES = 8, 64  # Of the squares in which float64 rows are transposed.


class Packing(NamedTuple):
    """How `vectors` become panels and sources in the float type of `like`.

    With `expand`, ‖x − z‖² is ‖x‖² + ‖z‖² − 2⟨x, z⟩, and the measure in `formula` is DOT.
    """

    formula: Formula
    vectors: Floats
    centre: Floats
    expand: bool
    dense: bool
    like: Floats


@compiled
def aligned(room: Floats, size: int) -> Floats:
    """`size` cells that start on a cache line, from `room` that has a line to spare."""
    start = -np.intp(room.ctypes.data) % LINE_BYTES // room.itemsize
    return room[start : start + size]


@compiled
def pack(packing: Packing, indices: Indices) -> Floats:
    """The rows at `indices` as panels, one to a row of the result."""
    vectors, centre, zeros = packing.vectors, packing.centre, filled(packing.like, PANEL_BYTES, 0.0)
    lanes, width = count(zeros), len(centre)
    shape = (-(-len(indices) // lanes), (width + 1) * lanes)
    room = np.empty(shape[0] * shape[1] + lanes, packing.like.dtype)
    panels = aligned(room, shape[0] * shape[1]).reshape(shape)
    for number in range(len(panels)):
        panel, members = panels[number], indices[number * lanes : (number + 1) * lanes]
        if len(members) < lanes:
            for feature in range(width):
                store(panel, feature * lanes, zeros)
        turned = len(members) // SIDE * SIDE
        for lane in range(0, turned, SIDE):
            _turn(vectors, members[lane:], centre, panel[lane:], lanes)
        for lane in range(len(members)):
            row = vectors[members[lane]]
            for feature in range(np.uintp(width // SIDE * SIDE * (lane < turned)), np.uintp(width)):
                panel[np.uintp(np.intp(feature) * lanes + lane)] = row[feature] - centre[feature]
        norms = widened(zeros)
        for feature in range(width * packing.expand):
            values = widened(load(panel, feature * lanes, zeros))
            norms = norms + values * values
        store(panel, width * lanes, norms)
    return panels


@inlined
def _turn(vectors: Floats, rows: Indices, centre: Floats, panel: Floats, lanes: int) -> None:
    """Write eight rows down a panel, in squares that are transposed in registers."""
    width = len(centre)
    for at in range(0, width - SIDE + 1, SIDE):
        origin = load(centre, at, filled(centre, SIDE_BYTES, 0.0))
        square = (
            load(vectors, rows[0] * width + at, origin) - origin,
            load(vectors, rows[1] * width + at, origin) - origin,
            load(vectors, rows[2] * width + at, origin) - origin,
            load(vectors, rows[3] * width + at, origin) - origin,
            load(vectors, rows[4] * width + at, origin) - origin,
            load(vectors, rows[5] * width + at, origin) - origin,
            load(vectors, rows[6] * width + at, origin) - origin,
            load(vectors, rows[7] * width + at, origin) - origin,
        )
        store_across(panel, at * lanes, lanes, square)


@compiled
def room_for_sources(packing: Packing, size: int) -> Sources:
    like, width = packing.like, len(packing.centre)
    places = np.empty(width if packing.dense else size * width, np.uint32)
    for feature in range(min(width, len(places))):
        places[feature] = feature * count(filled(like, PANEL_BYTES, 0.0))
    values, terms = np.empty(whole_tiles(size) * width, like.dtype), np.empty(size, like.dtype)
    for cell in range(size * width, len(values)):
        values[cell] = 0
    return Sources(values, places, np.zeros(size + 1, np.intp), terms, packing.dense)


@compiled_sums
def set_source(packing: Packing, index: int, sources: Sources, source: int) -> None:
    """Make the row at `index` a source, after those before it."""
    vectors, centre, start = packing.vectors, packing.centre, sources.starts[source]
    values, places, listed = sources.values[start:], sources.places[start:], len(centre)
    factor, norm = -2.0 if packing.expand else 1.0, 0.0
    for feature in range(len(centre)):
        values[feature] = (vectors[index, feature] - centre[feature]) * factor
        norm += np.float64(values[feature]) * values[feature]
    if not packing.dense:
        lanes, listed = count(filled(values, PANEL_BYTES, 0.0)), 0
        for feature in range(len(centre)):
            value = values[feature]
            values[np.uintp(listed)], places[np.uintp(listed)] = value, feature * lanes
            listed += value != 0
    sources.starts[source + 1] = start + listed
    sources.terms[source] = norm / 4 if packing.expand else 0.0


@compiled
def make_sources(packing: Packing, indices: Indices) -> Sources:
    sources = room_for_sources(packing, len(indices))
    for source in range(len(indices)):
        set_source(packing, indices[source], sources, source)
    return sources


@compiled
def fill(formula: Formula, sources: Sources, panels: Floats, column: int, block: Floats) -> None:
    """Write the values against `panels` into a padded block, from `column` on."""
    lanes, size = count(filled(panels, PANEL_BYTES, 0.0)), len(sources.terms)
    stride, cells = block.shape[1], block.reshape(block.size)
    for number in range(len(panels)):
        for first in range(0, size, 2 * TILE_SOURCES):
            last = min(first + 2 * TILE_SOURCES, size)
            corner = cells[first * stride + column + number * lanes :]
            fill_panel(formula, sources, first, last, panels[number], lanes, corner, stride)


@compiled
def weigh(
    formula: Formula, sources: Sources, weights: Weights, panels: Floats, totals: Floats
) -> None:
    """Write the weighted sums of values against `panels`, a row of `totals` for each target."""
    zeros = filled(panels, PANEL_BYTES, 0.0)
    lanes, size = count(zeros), len(sources.terms)
    block = aligned(np.zeros((SOURCES_AT_ONCE + 1) * lanes, panels.dtype), SOURCES_AT_ONCE * lanes)
    sums = aligned(np.empty((weights.outputs + 1) * lanes), weights.outputs * lanes)
    for number in range(len(panels)):
        panel, targets = panels[number], min(lanes, len(totals) - number * lanes)
        for output in range(weights.outputs):
            store(sums, output * lanes, widened(zeros))
        for first in range(0, size, SOURCES_AT_ONCE):
            last = min(first + SOURCES_AT_ONCE, size)
            fill_panel(formula, sources, first, last, panel, targets, block, lanes)
            _add_rows(block, weights, first, last, sums)
        for lane in range(targets):
            for output in range(weights.outputs):
                totals[np.uintp(number * lanes + lane), output] = sums[output * lanes + lane]


@inlined
def _add_rows(block: Floats, weights: Weights, first: int, last: int, sums: Floats) -> None:
    like, starts = filled(block, PANEL_BYTES, 0.0), weights.starts[first:]
    lanes = count(like)
    if weights.outputs == 1 and starts[last - first] - starts[0] == last - first:
        total, factors = load(sums, 0, like), weights.values[starts[0] :]
        for row in range(last - first):
            total = total + widened(load(block, row * lanes, like)) * factors[row]
        store(sums, 0, total)
        return
    for row in range(last - first):
        values = widened(load(block, row * lanes, like))
        for k in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            at = weights.columns[k] * lanes
            store(sums, at, load(sums, at, like) + values * weights.values[k])


@compiled
def weigh_each(
    packing: Packing,
    sources: Indices,
    weights: Weights,
    source_starts: Indices,
    targets: Indices,
    target_starts: Indices,
) -> Floats:
    """For each range of `targets`, the weighted sums over its own range of `sources`."""
    totals = np.empty((len(targets), 1))
    for part in range(len(source_starts) - 1):
        first, last = source_starts[part], source_starts[part + 1]
        span = slice(target_starts[part], target_starts[part + 1])
        own = Weights(weights.values, weights.columns, weights.starts[first:], weights.outputs)
        listed = make_sources(packing, sources[first:last])
        weigh(packing.formula, listed, own, pack(packing, targets[span]), totals[span])
    return totals
