"""The program: maximise tᵀβ − ½βᵀKβ − ε‖β‖₁ subject to lower ≤ β ≤ upper and fixed sums of β.

With the gradient g = t − Kβ, let `up` be the objective's slope as a variable rises and `down` its
slope, negated, as it falls. β is optimal when max up ≤ min down within each group that has a fixed
sum, and the excess is the *violation* (Keerthi et al. 2001).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.jit import compiled, inlined

SAFETY = 2.0  # Measured round-off stays within this many of its estimates.


@dataclass(slots=True)
class Problem:
    """Programs on one kernel, end to end: the p-th has the variables from `starts[p]`.

    Variable i belongs to the kernel's row `rows[i]`, and to the sum `sums[p, groups[i]]`.
    With a finite `ceiling`, a variable that reaches it shows that its program is unbounded.
    """

    rows: Indices
    target: Floats
    lower: Floats
    upper: Floats
    groups: Array
    starts: Indices
    sums: Floats
    epsilon: float = 0.0
    ceiling: float = np.inf

    @classmethod
    def single(
        cls,
        rows: Indices,
        target: Floats,
        lower: Floats,
        upper: Floats,
        total: float = 0.0,
        epsilon: float = 0.0,
    ) -> Problem:
        """One program, in which Σβ = `total`."""
        groups, starts = np.zeros(len(rows), np.uint8), np.array([0, len(rows)])
        return cls(rows, target, lower, upper, groups, starts, np.array([[total]]), float(epsilon))

    def __len__(self) -> int:
        return len(self.sums)

    @property
    def sizes(self) -> Indices:
        return self.starts[1:] - self.starts[:-1]

    def owners(self, variables: Indices) -> Indices:
        """The program that each of some variables belongs to."""
        return self.starts.searchsorted(variables, "right") - 1

    def span(self, program: int) -> slice:
        return slice(self.starts[program], self.starts[program + 1])

    def part(self, program: int) -> Problem:
        span = self.span(program)
        arrays = ("rows", "target", "lower", "upper", "groups")
        return replace(
            self,
            **{name: getattr(self, name)[span] for name in arrays},
            starts=np.array([0, span.stop - span.start]),
            sums=self.sums[program : program + 1],
        )

    def variables(self, beta: Floats, gradient: Floats) -> Variables:
        return Variables(beta, gradient, self.lower, self.upper, self.groups)

    def feasible(self, guess: Floats | None) -> Floats:
        """A point that meets the constraints and differs from `guess` in few variables."""
        if guess is None:
            beta = np.zeros(len(self.rows))
        else:
            beta = np.minimum(np.maximum(guess, self.lower), self.upper)
        if guess is not None or self.sums.any():
            _meet_sums(self.variables(beta, self.target), self.starts, self.sums)
        return beta


class Variables(NamedTuple):
    """The state of some variables, as the compiled loops read it."""

    beta: Floats
    gradient: Floats
    lower: Floats
    upper: Floats
    groups: Array

    def take(self, indices: Array) -> Variables:
        return Variables(*(field[indices] for field in self))


@compiled
def variables_between(variables: Variables, first: int, last: int) -> Variables:
    beta, gradient, lower, upper, groups = variables
    span = slice(first, last)
    return Variables(beta[span], gradient[span], lower[span], upper[span], groups[span])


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


@compiled
def _meet_sums(variables: Variables, starts: Indices, sums: Floats) -> None:
    """Free variables move first, and before any leaves zero, others return to it."""
    beta, _, lower, upper, groups = variables
    for program in range(len(sums)):
        for group in range(sums.shape[1]):
            shortfall = sums[program, group]
            largest = abs(shortfall)
            for i in range(starts[program], starts[program + 1]):
                shortfall -= beta[i] * (groups[i] == group)
                largest = max(largest, abs(beta[i]))
            for turn in range(4):
                for i in range(starts[program], starts[program + 1]):
                    if abs(shortfall) <= 1e-12 * largest:
                        break
                    is_free = lower[i] < beta[i] < upper[i] and beta[i] != 0
                    if groups[i] != group or not (is_free or turn % 2):
                        continue
                    goal = upper[i] if shortfall > 0 else lower[i]
                    if turn < 2:
                        goal = 0.0 if beta[i] * shortfall < 0 else beta[i]
                    if abs(shortfall) < abs(goal - beta[i]) * (1 - 1e-12):
                        goal = beta[i] + shortfall
                    shortfall -= goal - beta[i]
                    beta[i] = goal


class Solution(NamedTuple):
    """`beta` and `gradient` go by variable, and the rest by program.

    `levels` are the groups' multipliers, and `tops` the greatest `up` in each. With one group,
    Kβ + level is the decision function. `errors` bound the round-off in `gradient`.
    """

    beta: Floats
    gradient: Floats
    levels: Floats
    tops: Floats
    violations: Floats
    errors: Floats
    steps: Indices

    @classmethod
    def blank(cls, problem: Problem, beta: Floats) -> Solution:
        """`beta`, with nothing known of it yet."""
        levels, tops = np.zeros((2, *problem.sums.shape))
        violations, errors = np.full((2, len(problem)), np.inf)
        steps = np.zeros(len(problem), np.intp)
        return cls(beta, problem.target.copy(), levels, tops, violations, errors, steps)

    def part(self, problem: Problem, program: int) -> Solution:
        """A view of one program's solution."""
        span, own = problem.span(program), slice(program, program + 1)
        by_program: list[Array] = [field[own] for field in self[2:]]
        return Solution(self.beta[span], self.gradient[span], *by_program)


class Stalled(InvalidInput):
    """The tolerance is out of float64's reach, or the program is unbounded."""

    program: int

    @classmethod
    def at(cls, program: int, detail: str) -> Stalled:
        stall = cls("not_converged", detail)
        stall.program = program
        return stall
