"""Probabilities from pairwise decision values.

Each pair of classes gets a sigmoid, fitted to held-out decision values (Platt 1999). The pairs'
probabilities are then coupled into one distribution (Wu, Lin and Weng 2004, their second method).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from mercer.arrays import Floats, Indices, PlainData
from mercer.errors import InvalidInput
from mercer.gram.base import tiles
from mercer.jit import compiled
from mercer.learners.base import Fit, Learner
from mercer.learners.voting import pairs
from mercer.limits import require_within
from mercer.monitor import Monitor
from mercer.selection.folds import FOLDS, held_out_rows, without
from mercer.selection.sigmoids import fit_sigmoids
from mercer.threads import spread

_SURE = 30.0
"""Log odds are capped here, short of where a probability would round to 1."""

_COUPLED_AT_ONCE = 512


@dataclass(frozen=True)
class Calibration:
    """For each pair i < j of `classes`, P(j | i or j) = sigmoid(slope·f + offset)."""

    classes: int
    slopes: Floats
    offsets: Floats

    @classmethod
    def learn(cls, outputs: Floats, truth: Indices, weights: Floats, classes: int) -> Self:
        """Fit the sigmoids to held-out `outputs`."""
        return cls(classes, *fit_sigmoids(outputs, truth, weights, classes))

    def probabilities(self, outputs: Floats) -> Floats:
        """A row of probabilities, one for each class, for each row of `outputs`."""
        log_odds = np.ascontiguousarray(outputs * self.slopes + self.offsets)
        if self.classes == 2:
            return np.asarray(expit(log_odds * [-1.0, 1.0]))
        coupled = np.empty((len(outputs), self.classes))
        batches = list(tiles(len(outputs), _COUPLED_AT_ONCE))
        spread(lambda batch: _couple(log_odds[batch], coupled[batch]), batches)
        return coupled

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
            f"{classes[int(counts.argmin())]!r} has {counts.min()}. Send more rows of it, "
            "remove it, or leave `probability` out.",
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


@compiled
def _couple(log_odds: Floats, probabilities: Floats) -> None:
    """Each row's p that minimises pᵀQp = Σ (rⱼᵢ·pᵢ − rᵢⱼ·pⱼ)², for rᵢⱼ = P(i | i or j).

    With Σp = 1 that is p ∝ (Q + 11ᵀ)⁻¹1: the ones add a constant, and make Q definite.
    """
    classes = probabilities.shape[1]
    system = np.empty((classes, classes + 1))
    for row in range(len(log_odds)):
        system[:] = 1.0
        pair = 0
        for i in range(classes):
            for j in range(i + 1, classes):
                second = 1 / (1 + math.exp(-min(max(log_odds[row, pair], -_SURE), _SURE)))
                system[i, i] += second * second
                system[j, j] += (1 - second) * (1 - second)
                system[i, j] -= second * (1 - second)
                pair += 1
        _solve_normalised(system, probabilities[row])


@compiled
def _solve_normalised(system: Floats, p: Floats) -> None:
    """Gaussian elimination on an upper triangle whose last column is the right-hand side."""
    classes, total = len(p), 0.0
    for i in range(classes):
        for j in range(i + 1, classes):
            factor, pivot_row, other = system[i, j] / system[i, i], system[i, j:], system[j, j:]
            for column in range(len(other)):
                other[column] -= factor * pivot_row[column]
    for i in range(classes - 1, -1, -1):
        rest = system[i, classes]
        for j in range(i + 1, classes):
            rest -= system[i, j] * p[j]
        p[i] = max(rest / system[i, i], 0.0)
        total += p[i]
    for i in range(classes):
        p[i] /= total
