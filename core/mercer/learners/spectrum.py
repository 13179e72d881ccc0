"""The leading eigenpairs of a symmetric matrix, largest first."""

import numpy as np
from scipy.linalg import eigh

from mercer.arrays import Floats
from mercer.learners.linear_systems import Operator
from mercer.monitor import Monitor

_SPARE_VECTORS = 6
_USUAL_STEPS = 16
_MAX_STEPS = 80
_TOL = 1e-10
_ROUNDOFF = 1e-13


def dense_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """At most `count` eigenvalues, and their eigenvectors as columns. Reads the upper triangle."""
    size = len(matrix)
    wanted = (max(0, size - count), size - 1)
    values, vectors = eigh(matrix.T, subset_by_index=wanted, check_finite=False)
    return values[::-1], vectors[:, ::-1]


def lanczos_eigenpairs(
    multiply: Operator, size: int, count: int, monitor: Monitor
) -> tuple[Floats, Floats] | None:
    """The same by block Lanczos, or None where `dense_eigenpairs` is faster.

    A block reads the matrix once for many vectors, and finds repeated eigenvalues.
    """
    width = count + _SPARE_VECTORS
    steps = size // (2 * width)
    if steps < _USUAL_STEPS:
        return None
    basis = images = np.empty((size, 0))
    projected = np.empty((0, 0))
    block = np.random.default_rng(0).standard_normal((size, width))
    for step in range(min(steps, _MAX_STEPS)):
        monitor.report(step / (step + _USUAL_STEPS / 2))
        for _ in range(2):  # The second round mends what cancellation did to the first.
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis = np.hstack([basis, block])
        block = multiply(block)
        images = np.hstack([images, block])
        projected = np.pad(projected, (0, width))
        projected[:, -width:] = basis.T @ block
        values, mixes = dense_eigenpairs(projected, count)
        vectors = basis @ mixes
        residuals = np.linalg.norm(images @ mixes - vectors * values, axis=0)
        if (residuals <= _TOL * np.abs(values) + _ROUNDOFF * abs(values[0])).all():
            return values, vectors
    return None
