"""Support vector classification, one machine for each pair of classes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mercer import threads
from mercer.arrays import Array, Floats, Indices, Mask
from mercer.errors import InvalidInput
from mercer.gram.base import tiles
from mercer.learners.base import Fit, Sample
from mercer.learners.contests import Contests
from mercer.learners.duals import Machines, Optimum, assemble, bounds_of, grams_of
from mercer.learners.voting import class_scores
from mercer.monitor import Monitor
from mercer.solver import Grams, Problem, Solution, Stalled, solve

HARD_CEILING = 1e10  # Of β·k(x, x). Beyond it, the margin is lost in float64's round-off.
BATCHES = 16  # Enough, over all the fits of a sample, to keep threads evenly busy.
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
        if self.nu is not None:
            self._require_feasible(np.bincount(targets, weights, self.classes))
        working, centre = sample.centred
        batches = Contests.batches(targets, weights, self.classes, max(2, BATCHES // sample.fits))
        grams = grams_of(working, sum(map(len, batches)), monitor)
        bounds = self._bounds(working, weights)
        guesses = start.state.guesses(bounds, self.classes) if start else None
        lost = np.zeros(len(sample), bool)

        def train(contests: Contests, part: Monitor) -> tuple[Machines, Indices, Floats]:
            rows, sides, places = contests.variables(len(sample))
            problem = self._dual(contests, rows, sides, bounds[rows])
            guess = None if guesses is None else guesses[places]
            try:
                solution, intercepts, margins = self._separate(
                    contests, problem, grams, guess, part
                )
            except Stalled as stall:
                raise self._explain(stall, contests.pairs[stall.program]) from None
            values = problem.target - solution.gradient + intercepts.repeat(problem.sizes)
            lost[rows[(values > 0) != sides]] = True
            machines = Machines.of(problem, solution, intercepts)
            return machines.over(margins), places[solution.beta != 0], machines.beta

        sizes = [contests.size for contests in batches]
        jobs = list(zip(batches, monitor.split(sizes), strict=True))
        results = threads.spread(lambda job: train(*job), jobs, sizes)
        solved, places, beta = zip(*results, strict=True)
        optimum = Optimum(np.concatenate(places), np.concatenate(beta), bounds)
        fit = assemble(sample, centre, Machines.joined(solved), self.tol, None, optimum)
        if sample.fits > 1 and self.classes > 2:
            return fit  # Folds and candidates are scored on other rows, and need no vote here.
        return replace(fit, fitted=self._fitted(fit, targets, lost))

    def _bounds(self, sample: Sample, weights: Floats) -> Floats:
        if self.nu is not None:
            return weights
        if math.isfinite(self.C):
            return bounds_of(self.C, weights)
        largest = float(np.abs(sample.gram().diagonal()[weights > 0]).max())
        return np.full(len(weights), HARD_CEILING / (largest or 1.0))

    def _dual(self, contests: Contests, rows: Indices, sides: Array, bounds: Floats) -> Problem:
        upper = bounds * sides
        box, starts = (upper - bounds, upper), contests.starts
        if self.nu is None:
            ceiling = bounds.max(initial=0) if math.isinf(self.C) else math.inf
            groups, sums = np.zeros(len(rows), np.uint8), np.zeros((len(contests), 1))
            return Problem(rows, 2.0 * sides - 1, *box, groups, starts, sums, ceiling=ceiling)
        half = np.minimum(self.nu * contests.weights.mean(axis=1), contests.weights.min(axis=1))
        return Problem(rows, np.zeros(len(rows)), *box, sides, starts, np.outer(half, [-1.0, 1.0]))

    def _separate(
        self,
        contests: Contests,
        problem: Problem,
        grams: Grams,
        guess: Floats | None,
        monitor: Monitor,
    ) -> tuple[Solution, Floats, Floats]:
        """The solution, with each contest's intercept and margin ρ.

        The ν form is divided by its margin in the end, so it is solved to `tol`·ρ.
        """
        tols = np.full(len(problem), self.tol)
        while True:
            solution = solve(problem, grams, tols, guess, monitor)
            if self.nu is None:
                return solution, solution.levels[:, 0], np.ones(len(problem))
            # A class with no weight, as in a fold that holds all its rows out, loses to any other.
            walkovers = np.diff(np.sign(contests.weights))[:, 0]
            is_played = contests.weights.all(axis=1)
            intercepts = np.where(is_played, solution.levels.mean(axis=1), walkovers)
            margins = np.where(is_played, -np.diff(solution.levels)[:, 0] / 2, 1.0)
            violations = solution.violations
            is_short = (margins <= 0) | (violations > self.tol * margins)
            if not is_short.any():
                return solution, intercepts, margins
            if not violations[is_short].all():
                raise Stalled.at(np.flatnonzero(is_short & (violations == 0))[0], "No margin.")
            closer = np.minimum(violations / 2, 0.8 * self.tol * np.maximum(margins, violations))
            guess, tols = solution.beta, np.where(is_short, closer, self.tol * margins)

    def _fitted(self, fit: Fit, targets: Array, lost: Mask) -> Indices:
        """A row that wins all its own contests has its label. Only the others need a full vote."""
        fitted = np.array(targets, np.intp)
        doubtful = lost.nonzero()[0]
        if self.classes == 2:
            fitted[doubtful] = 1 - fitted[doubtful]
            return fitted
        for span in tiles(len(doubtful), 1 + VOTE_CELLS // len(fit.intercepts)):
            scores = class_scores(fit.outputs(doubtful[span]), self.classes)
            fitted[doubtful[span]] = scores.argmax(axis=1)
        return fitted

    def _require_feasible(self, totals: Array) -> None:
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
