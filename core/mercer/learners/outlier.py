"""The one-class support vector machine."""

from dataclasses import dataclass

import numpy as np

from mercer.arrays import Array, Floats
from mercer.learners.base import Fit, Sample
from mercer.learners.duals import OUTPUT_SHARE, Machines, Optimum, assemble, grams_of, values_by_row
from mercer.monitor import Monitor
from mercer.solver import Problem, solve


@dataclass(frozen=True)
class OutlierDetector:
    """The region, f ≥ 0, that holds all but a share ν of the rows (Schölkopf et al. 2001)."""

    nu: float = 0.05
    tol: float = 1e-3

    def fit(
        self,
        sample: Sample,
        targets: Array | None,
        weights: Floats,
        *,
        start: Fit | None = None,
        monitor: Monitor,
    ) -> Fit:
        rows = np.flatnonzero(weights > 0)
        zeros, total = np.zeros(len(rows)), self.nu * float(weights.sum())
        problem = Problem.single(rows, zeros, zeros, weights[rows], total)
        guesses = start.state.guesses(weights) if start else None
        guess = None if guesses is None else guesses[rows]
        solution = solve(problem, grams_of(sample, 1, monitor), self.tol / 2, guess, monitor)

        # Rows on the boundary are inside, however the tolerance and round-off fall for them.
        edge = max(solution.tops[0, 0], solution.levels[0, 0])
        edge += 4 * solution.errors[0] + OUTPUT_SHARE * min(self.tol, 1e-3 * abs(edge))
        machines = Machines.of(problem, solution, np.array([edge]))
        fitted = values_by_row(problem, solution, edge, len(sample))
        optimum = Optimum(machines.rows, machines.beta, weights)
        return assemble(sample, None, machines, self.tol, fitted, optimum)
