"""The Gram matrix of a working set, whose rows are made when they are first read.

Most of a working set's variables never move, and so their rows are never made.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mercer.arrays import Floats, Indices, read_only
from mercer.gram.formula import DOT, PADDING, PANEL_BYTES, POWER, Formula
from mercer.gram.measures import Sources, panel_values
from mercer.gram.panels import Packing, aligned, pack, room_for_sources, set_source
from mercer.jit import compiled, inlined, subroutine, variable
from mercer.lanes import count, filled, load, store, widened

_NO_VECTORS = read_only(np.empty((0, 0)))


class Recipe(NamedTuple):
    """Where compiled loops find kernel values: in `matrix` or, if that is empty, by `packing`."""

    packing: Packing
    matrix: Floats
    diagonal: Floats

    @classmethod
    def computed(cls, packing: Packing, diagonal: Floats) -> Recipe:
        return cls(packing, read_only(packing.like.reshape(0, 0)), diagonal)

    @classmethod
    def stored(cls, matrix: Floats) -> Recipe:
        like = np.empty(0, matrix.dtype)
        nothing = Packing(Formula(DOT, POWER), _NO_VECTORS, np.empty(0), False, True, like)
        return cls(nothing, read_only(matrix), matrix.diagonal().astype(np.float64))

    def room(self, size: int) -> Floats:
        """Memory for a square of up to `size`. Only the part that gets used is ever touched."""
        return np.empty((size + PADDING) ** 2, self.matrix.dtype)


class Square(NamedTuple):
    """Row i, once made, starts at `values[offsets[i]]`. The last offset is where the next will."""

    recipe: Recipe
    rows: Indices
    panels: Floats
    source: Sources
    values: Floats
    offsets: Indices


@compiled
def open_square(recipe: Recipe, rows: Indices, room: Floats) -> Square:
    """The square among `rows`, which fill whole panels."""
    offsets = np.empty(len(rows) + 1, np.intp)
    for i in range(len(rows)):
        offsets[i] = -1
    offsets[-1] = 0
    panels = pack(recipe.packing, rows[: 0 if recipe.matrix.size else len(rows)])
    source = room_for_sources(recipe.packing, variable(1))
    return Square(recipe, rows, panels, source, aligned(room, len(rows) ** 2), offsets)


def made_square(matrix: Floats) -> Square:
    """A square all of whose rows are there already."""
    matrix, rows = np.require(matrix, requirements=["C", "W"]), np.arange(len(matrix))
    square = open_square(Recipe.stored(matrix), rows, np.empty(0, matrix.dtype))
    return square._replace(values=matrix.ravel(), offsets=np.arange(len(rows) + 1) * len(rows))


@inlined
def row_of(square: Square, i: int) -> int:
    """Where row i starts in the square's values."""
    if square.offsets[i] < 0:
        _make_row(square, i)
    return square.offsets[i]  # type: ignore[no-any-return]


@subroutine
def _make_row(square: Square, i: int) -> None:
    (packing, matrix, _), rows, panels, source, values, offsets = square
    offsets[i] = offsets[-1]
    offsets[-1] += len(rows)
    row = values[offsets[i] :]
    if matrix.size:
        stored = matrix[rows[i]]
        for k in range(len(rows)):
            row[k] = stored[np.uintp(rows[k])]
        return
    lanes = count(filled(row, PANEL_BYTES, 0.0))
    set_source(packing, rows[i], source, variable(0))
    for number in range(len(panels)):
        store(
            row, number * lanes, panel_values(packing.formula, source, variable(0), panels[number])
        )


@compiled
def subtract_product(square: Square, members: Indices, weights: Floats, totals: Floats) -> None:
    """totals −= K[:, members]·weights, in float64."""
    like = filled(square.values, PANEL_BYTES, 0.0)
    for member in range(len(members)):
        if weights[member] != 0:
            start, weight = row_of(square, members[member]), weights[member]
            for k in range(0, len(totals), count(like)):
                change = widened(load(square.values, start + k, like)) * weight
                store(totals, k, load(totals, k, like) - change)


@compiled
def submatrix(square: Square, members: Indices) -> Floats:
    """The rows and columns `members`, in float64."""
    matrix = np.empty((len(members), len(members)))
    for a in range(len(members)):
        start = row_of(square, members[a])
        for b in range(len(members)):
            matrix[a, b] = square.values[np.uintp(start + members[b])]
    return matrix
