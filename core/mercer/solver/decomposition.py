"""The outer loop: optimise a working set, update the gradient, and set settled variables aside."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.gram.base import Gram, tiles
from mercer.gram.formula import PADDING
from mercer.gram.square import Square, made_square, open_square
from mercer.monitor import Monitor
from mercer.solver.block import optimise
from mercer.solver.problem import SAFETY, Problem, Solution, Variables
from mercer.solver.smo import LARGEST_BLOCK
from mercer.solver.working_set import Survey, adopt, choose, survey

WHOLE = 256  # A problem of this size is one working set.
FEWEST_VIOLATORS, MOST_VIOLATORS = 192, 1024
MOST_FREE = 2560  # With more free variables than this, they compete for a place like the rest.
# A round's violators, as a share of all variables, and the share of its violation that it leaves.
# Where a round must make its whole Gram matrix, fewer and more thorough rounds are faster.
LAZY_PACE, EAGER_PACE = (1 / 24, 0.25), (1 / 12, 0.05)
SHRINK_FROM, SHRINK_SHARE = 2000, 0.5
VALUES_AT_ONCE = 2**26
PATIENCE = 2000  # Rounds without a new least violation that count as a stall.


@dataclass(frozen=True)
class Parked:
    """Variables set aside, whose gradient is that of the time when β was `beta`."""

    indices: Indices
    beta: Floats


@dataclass
class _Progress:
    """How the violation has fallen over the rounds."""

    first: float = 0.0
    least: float = math.inf
    rounds_since_least: int = 0
    has_stalled: bool = False

    def note(self, violation: float) -> None:
        self.first = self.first or violation
        self.rounds_since_least = 0 if violation < self.least else self.rounds_since_least + 1
        self.least = min(self.least, violation)
        self.has_stalled |= self.rounds_since_least > PATIENCE

    def look_afresh(self) -> None:
        """Variables have come back, so the violation may rise with no fault of the rounds."""
        self.least = math.inf

    def fraction(self, goal: float) -> float:
        """The share of the work that is done, as the violation tends to fall geometrically."""
        return 0.95 * math.log(self.first / self.least) / math.log(2 + 2 * self.first / goal)


class Decomposition:
    """Improves one program's `solution`, on a Gram matrix whose sources `rows` are its own."""

    indices: Indices
    active: Variables
    _room: Floats

    def __init__(
        self,
        problem: Problem,
        gram: Gram[Any],
        rows: Indices,
        roundoff: Floats,
        solution: Solution,
        monitor: Monitor,
    ) -> None:
        self.problem, self.gram, self.rows, self.roundoff = problem, gram, rows, roundoff
        self.monitor, self._room = monitor, np.empty(0)
        self.solution, beta, gradient = solution, solution.beta, solution.gradient
        gradient[:] = problem.target
        self.all = problem.variables(beta, gradient)
        self.all_targets = gram.subset(rows)
        self.parked: list[Parked] = []
        self._activate_all()
        self.drift = self.noise = 0.0  # Squared round-off: of the updates so far, and of Kβ.
        if beta.any():
            gradient -= self._product(beta, self.all_targets)
            self.drift = self.noise = float(np.sum((beta * roundoff[rows]) ** 2))

    @property
    def error(self) -> float:
        """A bound on the round-off in the gradient."""
        return SAFETY * math.sqrt(max(self.noise, self.drift / 4))

    def run(self, tol: float) -> None:
        """Go on until the violation is `tol` whatever the round-off, or round-off prevents it."""
        progress = _Progress()
        while True:
            state = self._survey()
            goal = max(tol - 2 * self.error, self.error, tol / 2)
            progress.note(state.violation)
            if not state.violation > goal or progress.has_stalled or self._is_unbounded():
                if not self.parked:
                    return self._record(state)
                self._unpark()
                progress.look_afresh()
                continue
            self.monitor.report(progress.fraction(goal))
            if state.settled > SHRINK_SHARE * len(self.indices) >= SHRINK_SHARE * SHRINK_FROM:
                state = self._park(state)
            if not self._round(state, goal):
                progress.has_stalled = True

    def _round(self, state: Survey, goal: float) -> int:
        """Optimise one working set. Gives the number of variables that moved."""
        size, carry_free = len(self.indices), state.free <= MOST_FREE
        share, reduction = EAGER_PACE if self.gram.recipe is None else LAZY_PACE
        wanted = max(FEWEST_VIOLATORS, state.free // 4, int(share * len(self.rows)))
        violators = min(wanted, MOST_VIOLATORS) if carry_free else 2 * MOST_VIOLATORS
        is_whole = size <= max(WHOLE, min(violators + 3 * state.free, LARGEST_BLOCK))
        chosen, block = choose(self.active, state, size if is_whole else violators, carry_free)
        square = self.square(self.active_rows[chosen])
        tol = 0.9 * goal if is_whole else max(0.5 * goal, reduction * state.violation)
        steps = optimise(square, block, state.levels, self.problem.epsilon, tol, self.monitor)
        self.solution.steps[0] += steps

        rows, changes, drift, growth = adopt(
            self.active, chosen, block, self.active_rows, self.roundoff
        )
        self.drift, self.noise = self.drift + drift, self.noise + growth
        self.active.gradient[:] -= self.gram.apply(rows, changes, self.targets)
        return len(rows)

    def square(self, rows: Indices) -> Square:
        """The Gram matrix of a working set. Rounds share its memory, as new pages are dear."""
        if (recipe := self.gram.recipe) is None:
            return made_square(self.gram.square(rows))
        if len(self._room) < (len(rows) + PADDING) ** 2:
            self._room = recipe.room(min(2 * len(rows), LARGEST_BLOCK))
        return open_square(recipe, rows, self._room)

    def _survey(self) -> Survey:
        return survey(self.active, self.problem.epsilon, self.problem.sums.shape[1])

    def _is_unbounded(self) -> bool:
        ceiling = self.problem.ceiling
        return ceiling < math.inf and bool(np.abs(self.active.beta).max() >= ceiling)

    def _park(self, state: Survey) -> Survey:
        stays = state.within(0.0, self.active.groups)
        self._write_back()
        self.parked.append(Parked(self.indices[~stays], self.all.beta.copy()))
        self.indices, self.active = self.indices[stays], self.active.take(stays)
        self.active_rows = self.rows[self.indices]
        self.targets = self.gram.subset(self.active_rows)
        return self._survey()

    def _unpark(self) -> None:
        self._write_back()
        for parked in self.parked:
            targets = self.gram.subset(self.rows[parked.indices])
            self.all.gradient[parked.indices] -= self._product(self.all.beta - parked.beta, targets)
        self.parked = []
        self._activate_all()

    def _activate_all(self) -> None:
        self.indices, self.active = np.arange(len(self.rows)), self.all
        self.active_rows, self.targets = self.rows, self.all_targets

    def _write_back(self) -> None:
        self.all.beta[self.indices] = self.active.beta
        self.all.gradient[self.indices] = self.active.gradient

    def _product(self, beta: Floats, targets: Any) -> Floats:
        """Kβ at `targets`, in parts that are short enough to stop between."""
        support, total = np.flatnonzero(beta), np.zeros(len(targets))
        for tile in tiles(len(support), max(MOST_VIOLATORS, VALUES_AT_ONCE // len(targets))):
            self.monitor.check()
            total += self.gram.apply(self.rows[support[tile]], beta[support[tile]], targets)
        return total

    def _record(self, state: Survey) -> None:
        solution = self.solution
        solution.levels[0], solution.tops[0] = state.levels, state.tops
        solution.violations[0], solution.errors[0] = state.violation, self.error
