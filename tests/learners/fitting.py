"""Fitting a learner to plain arrays, and generated rows to fit it to."""

import numpy as np

from mercer.kernels import parse_kernel
from mercer.learners.base import Sample
from mercer.monitor import Monitor
from mercer.rows import Rows

GAMMA = 0.2
RBF = {"type": "rbf", "gamma": GAMMA}


def fit(learner, X, y=None, *, kernel=RBF, weights=None, monitor=None):
    rows = X if isinstance(X, Rows) else Rows(X)
    targets = np.zeros(len(rows)) if y is None else y
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, float)
    sample = Sample(parse_kernel(kernel).resolve(rows, weights), rows)
    return learner.fit(sample, targets, weights, monitor=monitor or Monitor())


def outputs(fitted, X):
    return fitted.expansion()(Rows(X))


def wave(rows, width=5, seed=0):
    """Gaussian rows, and a noisy curved function of them."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, width))
    return X, np.sin(X[:, 0]) + 0.5 * X[:, 1] ** 2 - 0.5 + 0.2 * random.standard_normal(rows)


def bands(values, classes):
    """Class codes that cut `values` into equal parts."""
    return np.digitize(values, np.quantile(values, np.arange(1, classes) / classes))
