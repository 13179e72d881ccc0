"""Positive definite systems, solved in steps that can be followed and stopped."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs

from mercer.arrays import Floats
from mercer.monitor import Monitor

Operator = Callable[[Floats], Floats]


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


def inverse_of(matrix: Floats) -> Operator:
    """Multiplication by the inverse of a positive definite matrix, or LinAlgError."""
    root = cholesky(matrix.T, lower=True, check_finite=False)
    return lambda right: substitute(root, substitute(root, right), transposed=True)


def substitute(root: Floats, right: Floats, *, transposed: bool = False) -> Floats:
    """L⁻¹·right, or L⁻ᵀ·right, for a lower triangular L."""
    (solve,) = get_lapack_funcs(("trtrs",), (root,))
    return np.asarray(solve(root, right, lower=True, trans=transposed)[0])


def column_dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", left, right))


def ratios(above: Floats, below: Floats) -> Floats:
    """`above` / `below`, and 0 where that is undefined."""
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below != 0))
