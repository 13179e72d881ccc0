"""Solving in float32 as far as it can be trusted, and settling the answer in float64."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from mercer.arrays import Floats, Mask
from mercer.gram.base import KEEP_FROM_COST, Gram
from mercer.gram.stored import KeptGram
from mercer.monitor import Monitor
from mercer.solver.confirmation import confirm
from mercer.solver.decomposition import WHOLE, Decomposition
from mercer.solver.problem import Problem, Solution, Stalled
from mercer.solver.small import solve_small
from mercer.threads import serial_blas

FLOAT32_LONGEST_STEP = 1e15
FLOAT32_EPS = float(np.finfo(np.float32).eps)


class Grams:
    """One kernel matrix, made on demand in its `fast` and its `exact` (float64) form.

    Each solver may keep `budget` bytes of it.
    """

    def __init__(
        self, fast: Callable[[], Gram[Any]], exact: Callable[[], Gram[Any]], budget: int
    ) -> None:
        self.fast, self.exact, self.budget = _once(fast), _once(exact), budget


def _once(make: Callable[[], Gram[Any]]) -> Callable[[], tuple[Gram[Any], Floats]]:
    """A function that gives the matrix and its round-off, and makes them on its first call."""
    return cache(lambda: (gram := make(), gram.roundoff()))


def solve(
    problem: Problem, grams: Grams, tol: float | Floats, guess: Floats | None, monitor: Monitor
) -> Solution:
    """A solution whose violation, in float64, is at most `tol` in every program."""
    tols = np.full(len(problem), tol)
    solution = Solution.blank(problem, problem.feasible(guess))
    is_worth_it = problem.sizes.max() > WHOLE or grams.exact()[0].recipe is None
    rough = is_worth_it and _suits_float32(problem, tols.min())
    gram, roundoff = grams.fast() if rough else grams.exact()
    monitor.check()
    solve_small(problem, gram, roundoff, tols, solution)
    left = np.flatnonzero(~_settled(problem, solution, gram, grams, tols)).tolist()
    for program, part in zip(left, monitor.split(problem.sizes[left].tolist()), strict=True):
        own = problem.part(program), solution.part(problem, program)
        if not _decompose(*own, grams, rough, tols[program : program + 1], part):
            raise _stall(solution, program, tols[program])
    monitor.report(1.0)
    return solution


def _suits_float32(problem: Problem, tol: float) -> bool:
    """Whether it resolves `tol` beside the targets, and has room for the longest step."""
    resolution = FLOAT32_EPS * np.abs(problem.target).max(initial=0)
    longest = (problem.upper - problem.lower).max(initial=0)
    return bool(resolution < tol / 100 and longest < FLOAT32_LONGEST_STEP)


@serial_blas()
def _decompose(
    problem: Problem, solution: Solution, grams: Grams, rough: bool, tols: Floats, monitor: Monitor
) -> bool:
    """Solve one program, and say whether that worked. The last run starts with no drift."""
    is_too_rough = 2 * tols[0] < solution.errors[0] < np.inf
    starts_rough = rough and len(problem.rows) > WHOLE and not is_too_rough
    for is_exact in (False, True, True) if starts_rough else (True, True):
        gram, roundoff = grams.exact() if is_exact else grams.fast()
        rows = problem.rows
        if gram.cost >= KEEP_FROM_COST and len(rows) > WHOLE:
            distinct, rows = np.unique(rows, return_inverse=True)
            gram, roundoff = KeptGram(gram, distinct, grams.budget), roundoff[distinct]
        Decomposition(problem, gram, rows, roundoff, solution, monitor).run(tols[0])
        if _settled(problem, solution, gram, grams, tols)[0]:
            return True
        if gram.precision is np.float64 and np.abs(solution.beta).max() >= problem.ceiling:
            break
    return False


def _stall(solution: Solution, program: int, tol: float) -> Stalled:
    return Stalled.at(
        program,
        f"The fit stopped at a KKT violation of {solution.violations[program]:.2g} with round-off "
        f"of up to {solution.errors[program]:.2g}, so it cannot be shown to meet `tol` = {tol:.2g}."
        " The kernel's values times `C` are too large for float64: scale the features, lower `C`, "
        "or raise `tol`.",
    )


def _settled(
    problem: Problem, solution: Solution, gram: Gram[Any], grams: Grams, tols: Floats
) -> Mask:
    """Which programs meet their tolerance, and are known to."""
    settled = (solution.violations <= tols) & (solution.errors <= 2 * tols)
    if problem.ceiling < np.inf:
        settled[problem.owners(np.flatnonzero(np.abs(solution.beta) >= problem.ceiling))] = False
    if gram.precision is np.float64 or not settled.any():
        return settled
    confirm(problem, solution, grams.exact()[0], tols, settled)
    return settled & (solution.violations <= tols)
