"""The one-class support vector machine."""

from dataclasses import dataclass

import numpy as np

from mercer.arrays import Array, Floats
from mercer.learners.base import Fit, Sample
from mercer.learners.duals import OUTPUT_SHARE, Machine, Optimum, assemble, grams_of, solve_all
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
        bounds, zeros = weights[rows], np.zeros(len(rows))
        total = self.nu * float(bounds.sum())
        problem = Problem(rows, zeros, zeros, bounds, np.zeros(len(rows), np.uint8), (total,))
        guess = start.state.guess(rows, bounds, len(sample)) if start else None

        def enclose(_: int, part: Monitor) -> Machine:
            solution = solve(problem, grams_of(sample, 1, part), self.tol / 2, guess, part)
            # Rows on the boundary are inside, however the tolerance and round-off fall for them.
            edge = max(solution.tops[0], solution.levels[0])
            slack = 4 * solution.error + OUTPUT_SHARE * min(self.tol, 1e-3 * abs(edge))
            return Machine.of(problem, solution, edge + slack)

        (machine,) = solve_all(enclose, [len(rows)], monitor)
        fitted = machine.spread_values(len(sample))
        return assemble(
            sample, None, [machine], self.tol, fitted, Optimum(rows, machine.beta, bounds)
        )
