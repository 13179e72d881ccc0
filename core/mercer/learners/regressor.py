"""Support vector regression."""

from dataclasses import dataclass, replace

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.learners.base import Fit, Sample
from mercer.learners.duals import Machines, Optimum, assemble, bounds_of, grams_of, values_by_row
from mercer.monitor import Monitor
from mercer.solver import Problem, solve


@dataclass(frozen=True)
class Regressor:
    """ε-regression (Vapnik 1995) or, with `nu`, ν-regression (Schölkopf 2000), which finds ε."""

    C: float = 1.0
    epsilon: float = 0.1
    nu: float | None = None
    tol: float = 1e-3

    def fit(
        self,
        sample: Sample,
        targets: Array,
        weights: Floats,
        *,
        start: Fit | None = None,
        monitor: Monitor,
    ) -> Fit:
        rows, bounds = np.flatnonzero(weights > 0), bounds_of(self.C, weights)
        working, centre = sample.centred
        # An offset in the targets belongs in the intercept, where it costs the gradient no digits.
        offset = float(np.partition(targets[rows], len(rows) // 2)[len(rows) // 2])
        own = rows, targets[rows] - offset
        problem = Problem.single(*own, -bounds[rows], bounds[rows], epsilon=self.epsilon)
        dual = problem if self.nu is None else _nu_form(*own, bounds[rows], self.nu)
        guesses = start.state.guesses(bounds) if start else None
        guess = None if guesses is None else guesses[dual.rows]
        solution = solve(dual, grams_of(working, 1, monitor), self.tol, guess, monitor)

        intercept = solution.levels.mean() + offset
        fitted = values_by_row(dual, solution, intercept, len(sample))
        solution = solution._replace(beta=solution.beta.reshape(-1, len(rows)).sum(axis=0))
        machines = Machines.of(problem, solution, np.array([intercept]))
        optimum = Optimum(machines.rows, machines.beta, bounds)
        return assemble(sample, centre, machines, self.tol, fitted, optimum)


def _nu_form(rows: Indices, targets: Floats, bounds: Floats, nu: float) -> Problem:
    """Each row has a variable below zero and one above, since ‖β‖₁ ≤ Cνn may be slack."""
    zeros, half = np.zeros(len(rows)), nu * float(bounds.sum()) / 2
    lower, upper = np.concatenate([-bounds, zeros]), np.concatenate([zeros, bounds])
    return replace(
        Problem.single(np.tile(rows, 2), np.tile(targets, 2), lower, upper),
        groups=np.array([0, 1], np.uint8).repeat(len(rows)),
        sums=np.array([[-half, half]]),
    )
