"""A linear SVM on Nyström features that are few enough to hold, by the exact solver."""

import numpy as np

from mercer.kernels.vector import Linear
from mercer.learners.approximate.features import Features
from mercer.learners.approximate.loss import Loss, Minimum
from mercer.learners.base import Sample
from mercer.learners.duals import grams_of
from mercer.monitor import Monitor
from mercer.rows import Rows
from mercer.solver import Problem, solve

MOST_ROWS = 5000
"""Up to here this is faster than Newton's method, whose steps have a cost that rows do not set."""


def minimise(features: Features, loss: Loss, tol: float, monitor: Monitor) -> Minimum:
    """The minimum under the loss with its corners left sharp."""
    matrix, size = features.matrix(), len(loss)
    centre = matrix.mean(axis=0)
    matrix -= centre
    grams = grams_of(Sample(Linear(), Rows(matrix)), 1, monitor)
    problem = Problem.single(
        np.arange(size), loss.targets, loss.lower, loss.upper, epsilon=loss.epsilon
    )
    solution = solve(problem, grams, tol, None, monitor)
    direction, intercept = solution.beta @ matrix, float(solution.levels[0, 0])
    outputs = matrix @ direction + intercept
    violation = float(solution.violations[0])
    return Minimum(direction, intercept - centre @ direction, outputs, violation)
