"""The program: maximise tᵀβ − ½βᵀKβ − ε‖β‖₁ subject to lower ≤ β ≤ upper and fixed sums of β.

With the gradient g = t − Kβ, let `up` be the objective's slope as a variable rises and `down` its
slope, negated, as it falls. β is optimal when max up ≤ min down within each group that has a fixed
sum, and the excess is the *violation* (Keerthi et al. 2001).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.jit import inlined


@dataclass(slots=True)
class Problem:
    """Variable i belongs to the kernel's row `rows[i]`, and to the sum `sums[groups[i]]`.

    With a finite `ceiling`, a variable that reaches it shows that the program is unbounded.
    """

    rows: Indices
    target: Floats
    lower: Floats
    upper: Floats
    groups: Array
    sums: tuple[float, ...] = (0.0,)
    epsilon: float = 0.0
    ceiling: float = np.inf

    def feasible(self, guess: Floats | None) -> Floats:
        """A point that meets the constraints and differs from `guess` in few variables."""
        if guess is None and not any(self.sums):
            return np.zeros(len(self.rows))
        beta = np.clip(0.0 if guess is None else guess, self.lower, self.upper)
        for group, total in enumerate(self.sums):
            members = np.flatnonzero(self.groups == group)
            # Free variables move first, and before any leaves zero, others return to it.
            members = members[np.argsort(~self.is_free(beta)[members], kind="stable")]
            for stop_at_zero in (True, False):
                shortfall = total - beta[members].sum()
                goal = (self.upper if shortfall > 0 else self.lower)[members]
                if stop_at_zero:
                    goal = np.where(beta[members] * shortfall < 0, 0.0, beta[members])
                beta[members] = _moved(beta[members], goal, shortfall)
        return beta

    def is_free(self, beta: Floats) -> Array:
        return (self.lower < beta) & (beta < self.upper) & (beta != 0)


def _moved(beta: Floats, goal: Floats, amount: float) -> Floats:
    """Take variables to their `goal`, in order, until their sum has changed by `amount`."""
    room = np.abs(goal - beta)
    left = abs(amount) - (np.cumsum(room) - room)
    left[left < 1e-12 * np.abs(beta).max(initial=abs(amount))] = 0
    return np.where(left >= room * (1 - 1e-12), goal, beta + np.sign(amount) * left)


class Variables(NamedTuple):
    """The state of some variables, as the compiled loops read it."""

    beta: Floats
    gradient: Floats
    lower: Floats
    upper: Floats
    groups: Array

    def take(self, indices: Array) -> "Variables":
        return Variables(*(field[indices] for field in self))


@inlined
def slopes(
    beta: float, gradient: float, lower: float, upper: float, epsilon: float, blocked: float
) -> tuple[float, float]:
    """A variable's `up` and `down`, which are ∓`blocked` where a bound stops it."""
    up = gradient - epsilon if beta >= 0 else gradient + epsilon
    down = gradient - epsilon if beta > 0 else gradient + epsilon
    return up if beta < upper else -blocked, down if beta > lower else blocked


@inlined
def reach(beta: float, lower: float, upper: float) -> tuple[float, float]:
    """How far a variable can fall and rise before a bound, or the corner of |β| at zero."""
    return 0.0 if beta > 0 else lower, 0.0 if beta < 0 else upper


@dataclass(slots=True)
class Solution:
    """`levels` are the groups' multipliers, and `tops` the greatest `up` in each.

    With one group, Kβ + level is the decision function. `error` bounds round-off in `gradient`.
    """

    beta: Floats
    gradient: Floats
    levels: Floats
    tops: Floats
    violation: float
    error: float
    steps: int


class Stalled(InvalidInput):
    """The tolerance is out of float64's reach, or the program is unbounded."""
