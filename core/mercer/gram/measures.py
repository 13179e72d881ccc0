"""The innermost loops: kernel values between a few sources and one panel of targets.

A panel holds targets by feature, one to a lane, with each target's own term as a last feature.
Sums stay in registers from one feature to the next, as in a matrix product.
"""

from typing import Any, NamedTuple

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.gram.formula import (
    CHI_SQUARED,
    DOT,
    MANHATTAN,
    PANEL_BYTES,
    SQUARED_DISTANCE,
    Formula,
    profile,
)
from mercer.jit import compiled, inlined, subroutine
from mercer.lanes import HAS_AVX512, count, filled, load, maximum, store

TILE_SOURCES = 6
LINE_BYTES = 64
TILE_BYTES = PANEL_BYTES if HAS_AVX512 else LINE_BYTES  # Six of these nearly fill the registers.
FEATURES_AT_ONCE = 128  # Longer runs of additions lose float32 too many digits.


class Sources(NamedTuple):
    """CSR rows whose `places` point into a panel, and the term that each adds to its measures.

    They are `dense` if each lists every feature, and then they share one row of places.
    """

    values: Floats
    places: Array
    starts: Indices
    terms: Floats
    dense: bool


@compiled
def whole_tiles(sources: int) -> int:
    return sources + -sources % TILE_SOURCES


@subroutine
def fill_panel(
    formula: Formula,
    sources: Sources,
    first: int,
    last: int,
    panel: Floats,
    targets: int,
    block: Floats,
    stride: int,
) -> None:
    """Write a row of `block`, every `stride` cells, for each source from `first` to `last`.

    Only the first `targets` cells of each mean anything. The sources and the block need room to
    be read and written in `whole_tiles`.
    """
    if not sources.dense:
        for row in range(last - first):
            store(block, row * stride, panel_values(formula, sources, first + row, panel))
        return
    tile, line = filled(panel, TILE_BYTES, 0.0), filled(panel, LINE_BYTES, 0.0)
    x = sources.values[sources.starts[first] : sources.starts[last]]
    # With the measure a constant, each call becomes a loop with no branch in it.
    if formula.measure == DOT and targets <= count(line):
        _tiles(DOT, line, x, panel, targets, block, stride)
    elif formula.measure == DOT:
        _tiles(DOT, tile, x, panel, targets, block, stride)
    elif formula.measure == SQUARED_DISTANCE:
        _tiles(SQUARED_DISTANCE, tile, x, panel, targets, block, stride)
    elif formula.measure == MANHATTAN:
        _tiles(MANHATTAN, tile, x, panel, targets, block, stride)
    else:
        _tiles(CHI_SQUARED, tile, x, panel, targets, block, stride)
    whole = filled(panel, PANEL_BYTES, 0.0)
    for row in range(last - first):
        values = _finished(formula, sources, first + row, panel, load(block, row * stride, whole))
        store(block, row * stride, values)


@inlined
def panel_values(formula: Formula, sources: Sources, source: int, panel: Floats) -> Any:
    """One source against a whole panel, through the features that the source lists."""
    start, sums = sources.starts[source], filled(panel, PANEL_BYTES, 0.0)
    values, places = sources.values[start:], sources.places[0 if sources.dense else start :]
    listed = range(sources.starts[source + 1] - start)
    if formula.measure == DOT:
        for k in listed:
            sums = sums + load(panel, places[k], sums) * values[k]
    else:
        for k in listed:
            sums = sums + _term(formula.measure, values[k], load(panel, places[k], sums))
    return _finished(formula, sources, source, panel, sums)


@inlined
def _finished(formula: Formula, sources: Sources, source: int, panel: Floats, sums: Any) -> Any:
    terms = load(panel, len(panel) - count(sums), sums) + sources.terms[np.uintp(source)]
    return profile(sums + terms, formula)


@inlined
def _tiles(
    measure: int, zeros: Any, rows: Floats, panel: Floats, targets: int, block: Floats, stride: int
) -> None:
    """The measures of dense `rows`, six at a time, so that each load from the panel serves six."""
    lanes = count(filled(panel, PANEL_BYTES, 0.0))
    width = len(panel) // lanes - 1
    for row in range(0, len(rows) // width, TILE_SOURCES):
        x = rows[row * width :]
        for lane in range(0, targets, count(zeros)):
            for start in range(0, width, FEATURES_AT_ONCE):
                a = b = c = d = e = f = zeros
                for feature in range(start, min(start + FEATURES_AT_ONCE, width)):
                    z = load(panel, feature * lanes + lane, zeros)
                    a = a + _term(measure, x[np.uintp(feature)], z)
                    b = b + _term(measure, x[np.uintp(feature + width)], z)
                    c = c + _term(measure, x[np.uintp(feature + 2 * width)], z)
                    d = d + _term(measure, x[np.uintp(feature + 3 * width)], z)
                    e = e + _term(measure, x[np.uintp(feature + 4 * width)], z)
                    f = f + _term(measure, x[np.uintp(feature + 5 * width)], z)
                _deposit(block, row * stride + lane, a, start)
                _deposit(block, (row + 1) * stride + lane, b, start)
                _deposit(block, (row + 2) * stride + lane, c, start)
                _deposit(block, (row + 3) * stride + lane, d, start)
                _deposit(block, (row + 4) * stride + lane, e, start)
                _deposit(block, (row + 5) * stride + lane, f, start)


@inlined
def _deposit(block: Floats, at: int, sums: Any, features_before: int) -> None:
    store(block, at, sums + load(block, at, sums) if features_before else sums)


@inlined
def _term(measure: int, x: float, z: Any) -> Any:
    """What one feature adds to the measure."""
    if measure == DOT:
        return x * z
    gap = x - z
    if measure == SQUARED_DISTANCE:
        return gap * gap
    if measure == MANHATTAN:
        return maximum(gap, 0.0 - gap)
    return gap / maximum(x + z, np.finfo(x).tiny) * gap  # χ², in which 0/0 is 0.
