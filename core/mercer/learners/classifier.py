"""Support vector classification, one machine for each pair of classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.gram.base import tiles
from mercer.learners.base import Fit, Sample
from mercer.learners.duals import Machine, Optimum, assemble, grams_of, solve_all
from mercer.learners.voting import class_scores, pairs
from mercer.monitor import Monitor
from mercer.solver import Grams, Problem, Solution, Stalled, solve

HARD_CEILING = 1e10  # Of β·k(x, x). Beyond it, the margin is lost in float64's round-off.
VOTE_CELLS = 2**22


@dataclass(frozen=True)
class Classifier:
    """C-classification (Cortes, Vapnik 1995) or, with `nu`, ν-classification (Schölkopf 2000).

    Targets are class codes. β = y·α, where y is +1 for the later class of a pair.
    """

    classes: int
    C: float = 1.0
    nu: float | None = None
    tol: float = 1e-3
    names: Sequence[Any] = ()

    def fit(
        self,
        sample: Sample,
        targets: Array,
        weights: Floats,
        *,
        start: Fit | None = None,
        monitor: Monitor,
    ) -> Fit:
        members = [
            np.flatnonzero((targets == code) & (weights > 0)) for code in range(self.classes)
        ]
        contests = pairs(self.classes).tolist()
        if self.nu is not None:
            self._require_feasible(np.array([weights[rows].sum() for rows in members]))
        working, centre = sample.centred
        grams = grams_of(working, len(contests), monitor)
        bounds = self._bounds(working, weights)
        optima: dict[int, Optimum] = {}

        def train(number: int, part: Monitor) -> Machine:
            first, second = (members[code] for code in contests[number])
            if not (len(first) and len(second)):
                return _walkover(first, second)
            rows = np.concatenate([first, second])
            earlier = start.state.get(number) if start else None
            guess = earlier and earlier.guess(rows, bounds[rows], len(sample))
            try:
                machine, beta = self._separate(rows, len(first), bounds[rows], grams, guess, part)
            except Stalled as stall:
                raise self._explain(stall, contests[number]) from None
            optima[number] = Optimum(rows, beta, bounds[rows])
            return machine

        sizes = [len(members[i]) + len(members[j]) for i, j in contests]
        machines = solve_all(train, sizes, monitor)
        fit = assemble(sample, centre, machines, self.tol, None, optima)
        if sample.fits > 1 and self.classes > 2:
            return fit
        return replace(fit, fitted=self._fitted(fit, machines, targets))

    def _bounds(self, sample: Sample, weights: Floats) -> Floats:
        if self.nu is not None:
            return weights
        if self.C < math.inf:
            return self.C * weights
        largest = float(np.abs(sample.gram().diagonal()[weights > 0]).max())
        return np.full(len(weights), HARD_CEILING / (largest or 1.0))

    def _separate(
        self,
        rows: Indices,
        negatives: int,
        bounds: Floats,
        grams: Grams,
        guess: Floats | None,
        monitor: Monitor,
    ) -> tuple[Machine, Floats]:
        """The machine that tells the first `negatives` rows from the rest, and the dual's β."""
        sides = np.ones(len(rows), np.uint8)
        sides[:negatives] = 0
        upper = bounds * sides
        lower = upper - bounds
        if self.nu is None:
            ceiling = bounds[0] if math.isinf(self.C) else math.inf
            signs, one_group = 2.0 * sides - 1, np.zeros(len(rows), np.uint8)
            problem = Problem(rows, signs, lower, upper, one_group, ceiling=ceiling)
            solution, margin = solve(problem, grams, self.tol, guess, monitor), 1.0
        else:
            half = min(self.nu * bounds.sum() / 2, upper.sum(), -lower.sum())
            problem = Problem(rows, np.zeros(len(rows)), lower, upper, sides, (-half, half))
            solution, margin = self._solve_to_margin(problem, grams, guess, monitor)
        level = float(solution.levels.sum()) / len(solution.levels)
        machine = Machine.of(problem, solution, level)
        return machine if margin == 1 else machine.over(margin), solution.beta

    def _solve_to_margin(
        self, problem: Problem, grams: Grams, guess: Floats | None, monitor: Monitor
    ) -> tuple[Solution, float]:
        """The ν form is divided by its margin ρ in the end, so it is solved to `tol`·ρ."""
        tol = self.tol
        while True:
            solution = solve(problem, grams, tol, guess, monitor)
            margin = float(solution.levels[0] - solution.levels[1]) / 2
            if margin > 0 and solution.violation <= self.tol * margin:
                return solution, margin
            if solution.violation == 0:
                raise Stalled("not_converged", "The margin is zero.")
            guess = solution.beta
            tol = min(solution.violation / 2, 0.8 * self.tol * max(margin, solution.violation))

    def _fitted(self, fit: Fit, machines: Sequence[Machine], targets: Array) -> Indices:
        """A row that wins all its own contests has its label. Only the others need the full vote."""
        fitted = np.array(targets, np.intp)
        lost = np.zeros(len(fitted), bool)
        for machine, (_, second) in zip(machines, pairs(self.classes), strict=True):
            lost[machine.rows[(machine.values > 0) != (fitted[machine.rows] == second)]] = True
        doubtful = lost.nonzero()[0]
        if self.classes == 2:
            fitted[doubtful] = 1 - fitted[doubtful]
            return fitted
        for span in tiles(len(doubtful), 1 + VOTE_CELLS // len(machines)):
            scores = class_scores(fit.outputs(doubtful[span]), self.classes)
            fitted[doubtful[span]] = scores.argmax(axis=1)
        return fitted

    def _require_feasible(self, totals: Floats) -> None:
        present = np.flatnonzero(totals)
        small, large = present[np.argsort(totals[present], kind="stable")[[0, -1]]]
        limit = 2 * totals[small] / (totals[small] + totals[large])
        if self.nu is not None and self.nu > limit * (1 + 1e-12):
            raise InvalidInput(
                "infeasible_nu",
                f"`nu` = {self.nu:g} is infeasible for {self._name(sorted([small, large]))}: it "
                f"can be at most {limit:.4g}, twice the smaller one's share of their rows. "
                "Lower `nu`, or use `C`.",
            )

    def _explain(self, stall: Stalled, contest: Sequence[int]) -> InvalidInput:
        if self.nu is not None:
            return InvalidInput(
                "not_converged",
                f"With `nu` = {self.nu:g} no margin is left between {self._name(contest)}: they "
                "overlap in a larger share of their rows than that. Raise `nu`, or use `C`.",
            )
        if math.isinf(self.C):
            return InvalidInput(
                "not_separable",
                f"This kernel cannot separate {self._name(contest)} by any margin that float64 "
                "can show. Give a finite `C`, or use a more flexible kernel.",
            )
        return InvalidInput(stall.code, stall.detail)

    def _name(self, contest: Sequence[int]) -> str:
        first, second = (self.names[code] if len(self.names) else int(code) for code in contest)
        return f"the classes {first} and {second}"


def _walkover(first: Indices, second: Indices) -> Machine:
    """A class with no weight, as in a fold that holds all its rows out, loses to any other."""
    rows, decision = np.concatenate([first, second]), float(bool(len(second)) - bool(len(first)))
    return Machine(rows, np.zeros(len(rows)), decision, np.full(len(rows), decision))
