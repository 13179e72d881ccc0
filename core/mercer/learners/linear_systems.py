"""Positive definite systems, solved in steps that can be followed and stopped."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack, solve_triangular

from mercer.arrays import Floats
from mercer.monitor import Monitor

Operator = Callable[[Floats], Floats]

_PANEL = 1024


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


def cholesky_in_place(matrix: Floats, monitor: Monitor) -> None:
    """Overwrite just the lower triangle with L, where LLᵀ = `matrix`, or raise LinAlgError."""
    size = len(matrix)
    for start in range(0, size, _PANEL):
        monitor.report(start / size)
        columns = slice(start, start + _PANEL)
        done, corner = matrix[columns, :start], matrix[columns, columns]
        root = np.linalg.cholesky(corner - done @ done.T if start else corner)
        np.copyto(corner, root, where=np.tri(len(root), dtype=bool))
        if len(below := matrix[start + _PANEL :, columns]):
            below -= matrix[start + _PANEL :, :start] @ done.T
            below[:] = solve_triangular(root, below.T, lower=True, check_finite=False).T


def solve_factored(factor: Floats, right: Floats) -> Floats:
    """(LLᵀ)⁻¹·right, for L in the lower triangle of `factor`."""
    return np.asarray(lapack.dpotrs(factor.T, right, lower=False)[0])


def column_dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", left, right))


def ratios(above: Floats, below: Floats) -> Floats:
    """`above` / `below`, and 0 where that is undefined."""
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below != 0))
