"""Positive definite systems, solved in steps that can be followed and stopped."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import get_lapack_funcs

from mercer import threads
from mercer.arrays import Floats
from mercer.gram.base import TILE_CELLS, tiles
from mercer.monitor import Monitor

Operator = Callable[[Floats], Floats]

_PANEL = 256


def conjugate_gradients(
    multiply: Operator,
    precondition: Operator,
    right: Floats,
    tol: float,
    steps: int,
    monitor: Monitor,
) -> Floats | None:
    """X with A·X = `right`, each column to a relative `tol` in the preconditioner's norm.

    None as soon as the pace so far shows that this would take more than `steps`.
    """
    solution = np.zeros_like(right)
    residual = right.copy()
    direction = precondition(residual)
    first = energy = column_dots(residual, direction)
    for step in range(1, steps + 1):
        image = multiply(direction)
        length = ratios(energy, column_dots(direction, image))
        solution += length * direction
        residual -= length * image
        improved = precondition(residual)
        previous, energy = energy, column_dots(residual, improved)
        error = math.sqrt(np.abs(ratios(energy, first)).max())
        if error <= tol:
            return solution
        done = math.log(error) / math.log(tol)
        if not done >= 1.2 * step / steps - 0.2:
            break
        monitor.report(done)
        direction = improved + ratios(energy, previous) * direction
    return None


def cholesky_in_place(matrix: Floats, monitor: Monitor) -> Floats:
    """Overwrite just the lower triangle with L, where LLᵀ = `matrix`, or raise LinAlgError."""
    (invert,) = get_lapack_funcs(("trtri",), (matrix,))

    def eliminate(columns: slice, inverse: Floats, rows: slice) -> None:
        done = slice(columns.start)
        rest = matrix[rows, columns] - matrix[rows, done] @ matrix[columns, done].T
        matrix[rows, columns] = rest @ inverse.T

    panels = tiles(len(matrix), _PANEL)
    for number, columns in enumerate(panels, start=1):
        monitor.report(columns.start / len(matrix))
        done, corner = matrix[columns, : columns.start], matrix[columns, columns]
        root = np.linalg.cholesky(corner - done @ done.T if done.size else corner)
        np.copyto(corner, root, where=np.tri(len(root), dtype=bool))
        if below := panels[number:]:
            threads.spread(partial(eliminate, columns, invert(root, lower=True)[0]), below)
    return matrix


def solve_factored(factor: Floats, right: Floats) -> Floats:
    """(LLᵀ)⁻¹·right, for L in the lower triangle of `factor`, and in its precision."""
    scales = np.abs(right).max(axis=0) + np.finfo(np.float64).tiny  # float32 has a narrow range.
    scaled = (right / scales).astype(factor.dtype)
    (substitute,) = get_lapack_funcs(("trtrs",), (factor,))
    halfway, _ = substitute(factor.T, scaled, trans=1)
    return np.asarray(substitute(factor.T, halfway)[0] * scales)


def spread_product(matrix: Floats, vectors: Floats) -> Floats:
    """`matrix @ vectors`, on all threads if it is large."""
    spans = tiles(len(matrix), 1 + TILE_CELLS // matrix.shape[1])
    return np.concatenate(threads.spread(lambda span: matrix[span] @ vectors, spans))


def column_dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", left, right))


def ratios(above: Floats, below: Floats) -> Floats:
    """`above` / `below`, and 0 where that is undefined."""
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below != 0))
