"""Ridge regression and principal components on Nyström features."""

import math
from collections.abc import Callable

import numpy as np

from mercer.arrays import Floats, Precision
from mercer.errors import InvalidInput
from mercer.learners.approximate.features import TILE_ROWS, Features
from mercer.learners.linear_systems import column_dots, conjugate_gradients, inverse_of, ratios
from mercer.learners.spectrum import dense_eigenpairs
from mercer.monitor import Monitor

_TOL = 1e-4
_MAX_STEPS = 60
_PILOT_ROWS_PER_LANDMARK = 32


def ridge(
    features_in: Callable[[Precision], Features],
    precision: Precision,
    targets: Floats,
    weights: Floats,
    alpha: float,
    monitor: Monitor,
) -> tuple[Floats, Floats, float]:
    """W that solves (ΦᵀSΦ + αI)W = ΦᵀSY for the weights S, its outputs, and its relative error.

    Conjugate gradients need few passes, because the same matrix on a random pilot of the rows
    preconditions them. Where rare rows or rounding defeat that, all rows are used, in float64.
    """
    features = features_in(precision)
    pilot = _PILOT_ROWS_PER_LANDMARK * len(features.landmarks)
    found = _ridge_from_pilot(features, pilot, targets, weights, alpha, monitor)
    if found is None:
        features = features_in(np.float64)
        found = _ridge_from_pilot(features, len(features), targets, weights, alpha, monitor)
    if found is None:
        raise InvalidInput(
            "not_converged",
            "The approximate fit is too ill-conditioned. Raise `alpha`, or scale the features.",
        )
    return found


def _ridge_from_pilot(
    features: Features, pilot: int, targets: Floats, weights: Floats, alpha: float, monitor: Monitor
) -> tuple[Floats, Floats, float] | None:
    shares = weights[:pilot] * (weights.sum() / weights[:pilot].sum())
    matrix = features.moments(shares)[:-1, :-1] + alpha * np.eye(len(features.landmarks))
    try:
        precondition = inverse_of(matrix)
    except np.linalg.LinAlgError:
        return None

    def multiply(directions: Floats, outputs: Floats | None = None) -> Floats:
        outputs = features.outputs(directions) if outputs is None else outputs
        return features.combine(weights[:, None] * outputs) + alpha * directions

    right = features.combine(weights[:, None] * targets)
    found = conjugate_gradients(multiply, precondition, right, _TOL / 2, _MAX_STEPS, monitor)
    if found is None:
        return None
    outputs = features.outputs(found)
    residual = right - multiply(found, outputs)
    left, whole = (column_dots(vector, precondition(vector)) for vector in (residual, right))
    error = math.sqrt(ratios(left, whole).max())
    return (found, outputs, error) if error <= _TOL else None


def principal_axes(
    features: Features, weights: Floats, count: int, monitor: Monitor
) -> tuple[Floats, Floats, Floats]:
    """The leading `count` eigenvalues and eigenvectors of the covariance, and the mean."""
    shares = weights / weights.sum()
    # Moments about a rough mean do not cancel when the true one is taken out.
    first = shares[:TILE_ROWS]
    rough = features.combine(first / first.sum())
    moments = features.moments(shares, rough, monitor)
    offset = moments[:-1, -1]
    variances, axes = dense_eigenpairs(moments[:-1, :-1] - np.outer(offset, offset), count)
    return variances, axes, rough + offset
