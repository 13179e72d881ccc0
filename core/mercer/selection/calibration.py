"""Probabilities from pairwise decision values.

Each pair of classes gets a sigmoid, fitted to held-out decision values (Platt 1999). The pairs'
probabilities are then coupled into one distribution (Wu, Lin and Weng 2004, their second method).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import expit

from mercer.arrays import Floats, Indices, PlainData
from mercer.errors import InvalidInput
from mercer.learners.base import Fit, Learner
from mercer.learners.voting import pairs
from mercer.limits import require_within
from mercer.monitor import Monitor
from mercer.selection.folds import FOLDS, held_out_rows, without
from mercer.threads import spread

_PRIOR = np.array([[1e-2], [1e-9]])
"""Gaussian precisions of slope and offset. The first stops a steep sigmoid from being fitted to
decision values that hardly vary; the second only keeps a pair with no rows solvable."""

_NEWTON_STEPS = 50
_CONVERGED = 1e-7
_CERTAINTY = 1e-12


@dataclass(frozen=True)
class Calibration:
    """For each pair i < j of `classes`, P(j | i or j) = sigmoid(slope·f + offset)."""

    classes: int
    slopes: Floats
    offsets: Floats

    @classmethod
    def learn(cls, outputs: Floats, truth: Indices, weights: Floats, classes: int) -> Self:
        """Fit the sigmoids to held-out `outputs`. No slope is negative."""
        likelihood = _Likelihood(outputs, truth, weights, classes)
        slopes, offsets = likelihood.maximise()
        backwards = slopes <= 0
        return cls(
            classes,
            np.where(backwards, 0.0, slopes),
            np.where(backwards, likelihood.base_log_odds(), offsets),
        )

    def probabilities(self, outputs: Floats) -> Floats:
        """A row of probabilities, one for each class, for each row of `outputs`."""
        log_odds = outputs * self.slopes + self.offsets
        if self.classes == 2:
            return np.asarray(expit(log_odds * [-1.0, 1.0]))
        return _couple(expit(log_odds), self.classes)

    def to_data(self) -> PlainData:
        return {"classes": self.classes, "slopes": self.slopes, "offsets": self.offsets}

    @classmethod
    def from_data(cls, data: PlainData) -> Self:
        return cls(data["classes"], data["slopes"], data["offsets"])


def require_rows(codes: Indices, weights: Floats, classes: Sequence[object]) -> None:
    """Refuse to calibrate a class that cannot be held out of every fold."""
    counts = np.bincount(codes[weights > 0], minlength=len(classes))
    if counts.min() < FOLDS:
        raise InvalidInput(
            "too_few_rows",
            f"`probability` needs at least {FOLDS} rows of each class to hold out, and class "
            f"{classes[int(counts.argmin())]!r} has {counts.min()}. Send more rows of it, remove it, "
            "or leave `probability` out.",
        )
    size = 16 * len(codes) * len(pairs(len(classes)))
    require_within("max_memory_bytes", size, "Calibration", "Send fewer rows or classes")


def calibrate(
    learner: Learner,
    fit: Fit,
    codes: Indices,
    weights: Floats,
    classes: Sequence[object],
    *,
    seed: int,
    monitor: Monitor,
    groups: Indices | None = None,
) -> Calibration:
    """Calibrate `fit` by refitting its sample without each fold, starting from its solution."""
    folds = held_out_rows(weights, None, seed, codes, classes, groups)

    def decide(job: tuple[Indices, Monitor]) -> Floats:
        held_out, part = job
        refit = learner.fit(fit.sample, codes, without(weights, held_out), start=fit, monitor=part)
        return refit.outputs(held_out)

    outputs = spread(decide, list(zip(folds, monitor.split([1] * len(folds)), strict=True)))
    rows = np.concatenate(folds)
    return Calibration.learn(np.concatenate(outputs), codes[rows], weights[rows], len(classes))


def _couple(second_wins: Floats, classes: int) -> Floats:
    """The p that minimises Σᵢⱼ (rⱼᵢ·pᵢ − rᵢⱼ·pⱼ)² subject to Σp = 1, with rᵢⱼ = P(i | i or j)."""
    second_wins = np.minimum(np.maximum(second_wins, _CERTAINTY), 1 - _CERTAINTY)
    wins = second_wins[:, _pair_table(classes)] * _signs(classes) + (_signs(classes) < 0)
    # Adding 1 to every cell changes the objective by a constant, and makes the matrix invertible.
    system = 1 - wins * wins.transpose(0, 2, 1)
    system.reshape(len(wins), -1)[:, :: classes + 1] += np.einsum("nji,nji->ni", wins, wins)
    unscaled = np.maximum(np.linalg.solve(system, np.ones(classes)), 0)
    return np.asarray(unscaled / unscaled.sum(axis=1, keepdims=True))


@cache
def _pair_table(classes: int) -> Indices:
    """The position among the outputs of each two classes' pair."""
    table = np.zeros((classes, classes), dtype=np.intp)
    first, second = pairs(classes).T
    table[first, second] = table[second, first] = np.arange(len(first))
    return table


@cache
def _signs(classes: int) -> Floats:
    """+1 where the row's class is the second of its pair, and −1 where it is the first."""
    codes = np.arange(classes, dtype=np.float64)
    return np.asarray(np.sign(codes[:, None] - codes))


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
        second = self._sum(self.weights * self.targets) + _CERTAINTY
        first = self._sum(self.weights * (1 - self.targets)) + _CERTAINTY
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
