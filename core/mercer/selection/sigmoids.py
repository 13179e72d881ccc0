"""Platt's sigmoids: a logistic regression on the decision value, for each pair of classes."""

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.learners.voting import pairs

_PRIOR = np.array([[1e-2], [1e-9]])
"""Gaussian precisions of slope and offset. The first stops a steep sigmoid from being fitted to
decision values that hardly vary; the second only keeps a pair with no rows solvable."""

_NEWTON_STEPS = 50
_CONVERGED = 1e-5
_LEAST_WEIGHT = 1e-12


def fit_sigmoids(
    outputs: Floats, truth: Indices, weights: Floats, classes: int
) -> tuple[Floats, Floats]:
    """Each pair's slope, which is never negative, and its offset."""
    likelihood = _Likelihood(outputs, truth, weights, classes)
    slopes, offsets = likelihood.maximise()
    backwards = slopes <= 0
    return np.where(backwards, 0, slopes), np.where(backwards, likelihood.base_log_odds(), offsets)


def _pair_table(classes: int) -> Indices:
    """The position among the outputs of each two classes' pair."""
    table = np.zeros((classes, classes), dtype=np.intp)
    first, second = pairs(classes).T
    table[first, second] = table[second, first] = np.arange(len(first))
    return table


class _Likelihood:
    """Every pair's logistic regression at once, over one case for each row and rival class."""

    def __init__(self, outputs: Floats, truth: Indices, weights: Floats, classes: int) -> None:
        row, rival = np.nonzero(truth[:, None] != np.arange(classes))
        own = truth[row]
        self.pairs = outputs.shape[1]
        self.pair = _pair_table(classes)[own, rival]
        self.values = outputs[row, self.pair].astype(np.float64)
        self.weights = (weights / weights.mean())[row]
        # Platt's targets stop short of 0 and 1, so that a separable pair has a finite slope.
        doubt = 1 / (np.bincount(truth)[own] + 2)
        self.targets = np.where(own > rival, 1 - doubt, doubt)

    def base_log_odds(self) -> Floats:
        """The best offsets for slopes of 0."""
        second = self._sum(self.weights * self.targets) + _LEAST_WEIGHT
        first = self._sum(self.weights * (1 - self.targets)) + _LEAST_WEIGHT
        return np.log(second / first)

    def maximise(self) -> Floats:
        """Slopes and offsets, by Newton's method. A pair whose step goes uphill takes half back."""
        point = np.zeros((2, self.pairs))
        step = np.zeros_like(point)
        least = np.full(self.pairs, np.inf)
        for _ in range(_NEWTON_STEPS):
            loss, newton, decrease = self._expand(point + step)
            improved = loss <= least + _CONVERGED
            point = np.where(improved, point + step, point)
            step = np.where(improved, newton, step / 2)
            least = np.minimum(loss, least)
            if improved.all() and decrease.max() < _CONVERGED:
                return np.asarray(point + step)
        return point

    def _expand(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """Each pair's loss at `point`, its Newton step, and the decrease that the step promises."""
        log_odds = point[0][self.pair] * self.values + point[1][self.pair]
        tail = np.exp(-np.abs(log_odds))
        likelier = 1 / (1 + tail)
        losses = np.maximum(log_odds, 0) - np.log(likelier) - self.targets * log_odds
        loss = self._sum(self.weights * losses) + (_PRIOR * point**2).sum(axis=0) / 2

        residual = self.weights * (0.5 + np.copysign(likelier - 0.5, log_odds) - self.targets)
        gradient = np.array([self._sum(residual * self.values), self._sum(residual)])
        gradient += _PRIOR * point
        curvature = self.weights * tail * likelier**2
        moment = curvature * self.values
        diagonal = np.array([self._sum(moment * self.values), self._sum(curvature)]) + _PRIOR
        cross = self._sum(moment)
        determinant = np.maximum(diagonal.prod(axis=0) - cross**2, _PRIOR.prod())
        step = (cross * gradient[::-1] - diagonal[::-1] * gradient) / determinant
        return loss, step, -(gradient * step).sum(axis=0)

    def _sum(self, cases: Floats) -> Floats:
        return np.asarray(np.bincount(self.pair, cases, self.pairs), dtype=np.float64)
