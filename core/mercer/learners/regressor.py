"""Support vector regression."""

from dataclasses import dataclass

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.learners.base import Fit, Sample
from mercer.learners.duals import Machine, Optimum, assemble, grams_of, solve_all
from mercer.monitor import Monitor
from mercer.solver import Grams, Problem, solve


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
        rows = np.flatnonzero(weights > 0)
        bounds = self.C * weights[rows]
        working, centre = sample.centred
        grams = grams_of(working, 1, monitor)
        guess = start.state.guess(rows, bounds, len(sample)) if start else None
        # An offset in the targets belongs in the intercept, where it costs the gradient no digits.
        offset = float(np.median(targets[rows]))
        form = self._epsilon_form if self.nu is None else self._nu_form
        (machine,) = solve_all(
            lambda _, part: form(rows, targets[rows] - offset, bounds, grams, guess, part),
            [len(rows)],
            monitor,
        )
        machine = machine._replace(intercept=machine.intercept + offset)
        fitted = machine.spread_values(len(sample)) + offset
        optimum = Optimum(rows, machine.beta, bounds)
        return assemble(sample, centre, [machine], self.tol, fitted, optimum)

    def _epsilon_form(
        self,
        rows: Indices,
        targets: Floats,
        bounds: Floats,
        grams: Grams,
        guess: Floats | None,
        monitor: Monitor,
    ) -> Machine:
        one_group = np.zeros(len(rows), np.uint8)
        problem = Problem(rows, targets, -bounds, bounds, one_group, epsilon=float(self.epsilon))
        solution = solve(problem, grams, self.tol, guess, monitor)
        return Machine.of(problem, solution, solution.levels[0])

    def _nu_form(
        self,
        rows: Indices,
        targets: Floats,
        bounds: Floats,
        grams: Grams,
        guess: Floats | None,
        monitor: Monitor,
    ) -> Machine:
        """Each row has a variable below zero and one above, since ‖β‖₁ ≤ Cνn may be slack."""
        size, zeros = len(rows), np.zeros(len(rows))
        half = (self.nu or 0.0) * float(bounds.sum()) / 2
        problem = Problem(
            np.tile(rows, 2),
            np.tile(targets, 2),
            np.concatenate([-bounds, zeros]),
            np.concatenate([zeros, bounds]),
            np.repeat(np.array([0, 1], np.uint8), size),
            (-half, half),
        )
        solution = solve(
            problem, grams, self.tol, None if guess is None else np.tile(guess, 2), monitor
        )
        both = Machine.of(problem, solution, float(solution.levels.mean()))
        beta = both.beta[:size] + both.beta[size:]
        return both._replace(rows=rows, beta=beta, values=both.values[:size])
