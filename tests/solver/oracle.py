"""Optimality worked out the plain way, in float64, from nothing but a fit's coefficients."""

import numpy as np
from scipy.spatial.distance import cdist

from tests.learners import fitting


def fit(learner, kernel, X, y=None, weights=None, monitor=None):
    return fitting.fit(learner, X, y, kernel=kernel, weights=weights, monitor=monitor)


def plain_gram(kernel, X, Z):
    if kernel.type == "rbf":
        return np.exp(-kernel.gamma * cdist(X, Z, "sqeuclidean"))
    if kernel.type == "poly":
        return (kernel.gamma * X @ Z.T + kernel.coef0) ** kernel.degree
    return X @ Z.T


def violation(fitted, X, target, lower, upper, epsilon=0.0):
    """max up − min down of a single machine, after checking that it is feasible."""
    beta = np.zeros(len(X))
    beta[fitted.support] = fitted.coefficients.toarray()[:, 0]
    assert np.all((lower <= beta) & (beta <= upper))
    assert abs(beta.sum()) <= 1e-9 * np.abs(beta).max(initial=1)
    gram = plain_gram(fitted.sample.kernel, X, X[fitted.support])
    gradient = target - gram @ beta[fitted.support]
    up = gradient - epsilon * np.where(beta >= 0, 1, -1)
    down = gradient - epsilon * np.where(beta > 0, 1, -1)
    return max(0.0, up[beta < upper].max() - down[beta > lower].min())


def classifier_violation(fitted, X, y, C):
    return violation(fitted, X, 2.0 * y - 1, np.where(y, 0, -C), np.where(y, C, 0))
