"""The leading eigenpairs of a symmetric matrix, largest first."""

import numpy as np
from scipy.linalg import eigh, lapack

from mercer.arrays import Floats
from mercer.learners.linear_systems import Operator
from mercer.monitor import Monitor

_SPARE_VECTORS = 2
_CHECK_EVERY = 3
_LEAST_SIZE = 320
_USUAL_STEPS = 16
_MAX_STEPS = 80
_TOL = 1e-9
_ROUNDOFF = 1e-13


def dense_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` values, and vectors as columns, from the upper triangle, which is spoilt."""
    size = len(matrix)
    wanted = (max(0, size - count), size - 1)
    values, vectors = eigh(matrix.T, subset_by_index=wanted, overwrite_a=True, check_finite=False)
    return values[::-1], vectors[:, ::-1]


def lanczos_eigenpairs(
    multiply: Operator, size: int, count: int, monitor: Monitor
) -> tuple[Floats, Floats] | None:
    """The same by block Lanczos, or None where `dense_eigenpairs` is faster.

    A block reads the matrix once for many vectors, and finds repeated eigenvalues.
    """
    width = count + _SPARE_VECTORS
    steps = size // (2 * width)
    if size < _LEAST_SIZE or steps < _USUAL_STEPS:
        return None
    steps = min(steps, _MAX_STEPS)
    basis, images = np.empty((2, steps * width, size)).transpose(0, 2, 1)
    projected = np.zeros((steps * width, steps * width))
    block: Floats = np.random.default_rng(0).standard_normal((size, width))
    for step in range(steps):
        monitor.report(step / (step + _USUAL_STEPS / 2))
        start, stop = step * width, (step + 1) * width
        basis[:, start:stop] = block = _orthonormal(block, basis[:, :start])
        images[:, start:stop] = block = multiply(block)
        projected[:stop, start:stop] = basis[:, :stop].T @ block
        if step % _CHECK_EVERY == _CHECK_EVERY - 1:
            values, mixes = dense_eigenpairs(projected[:stop, :stop].copy(), count)
            vectors = basis[:, :stop] @ mixes
            residuals = np.linalg.norm(images[:, :stop] @ mixes - vectors * values, axis=0)
            if (residuals <= _TOL * np.abs(values) + _ROUNDOFF * abs(values[0])).all():
                return values, vectors
    return None


def _orthonormal(block: Floats, basis: Floats) -> Floats:
    """Orthonormal columns that span what `block` adds to `basis`."""
    for _ in range(2):  # The second round mends what cancellation did to the first.
        reflectors, scales, *_ = lapack.dgeqrf(block - basis @ (basis.T @ block))
        block = lapack.dorgqr(reflectors, scales, overwrite_a=True)[0]
    return block
