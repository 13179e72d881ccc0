"""Solving in float32 as far as it can be trusted, and settling the answer in float64."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from mercer.arrays import Floats
from mercer.gram.base import Gram
from mercer.gram.stored import KEEP_FROM_COST, KeptGram
from mercer.monitor import Monitor
from mercer.solver.decomposition import WHOLE, Decomposition
from mercer.solver.problem import Problem, Solution, Stalled, Variables
from mercer.solver.working_set import survey

FLOAT32_EPS = float(np.finfo(np.float32).eps)


class Grams:
    """One kernel matrix, made on demand in its `fast` and its `exact` (float64) form.

    Each solver may keep `budget` bytes of it.
    """

    def __init__(
        self, fast: Callable[[], Gram[Any]], exact: Callable[[], Gram[Any]], budget: int
    ) -> None:
        self._make_fast, self._make_exact, self.budget = fast, exact, budget

    @cached_property
    def fast(self) -> tuple[Gram[Any], Floats]:
        gram = self._make_fast()
        return gram, gram.roundoff()

    @cached_property
    def exact(self) -> tuple[Gram[Any], Floats]:
        gram = self._make_exact()
        return gram, gram.roundoff()


def solve(
    problem: Problem, grams: Grams, tol: float, guess: Floats | None, monitor: Monitor
) -> Solution:
    """A solution whose violation, in float64, is at most `tol`."""
    beta, steps = problem.feasible(guess), 0
    forms = [lambda: grams.exact] * 2  # The second run starts from a gradient with no drift.
    if len(beta) > WHOLE and FLOAT32_EPS * np.abs(problem.target).max() < tol / 100:
        forms.insert(0, lambda: grams.fast)
    for form in forms:
        gram, roundoff = form()
        solution = _decomposition(problem, gram, roundoff, grams.budget, beta).run(tol, monitor)
        beta, steps = solution.beta, steps + solution.steps
        solution.steps = steps
        if problem.ceiling < np.inf and np.abs(beta).max() >= problem.ceiling:
            if gram.precision is np.float64:
                break
        elif _is_settled(solution, problem, gram, grams, tol):
            monitor.report(1.0)
            return solution
    raise Stalled(
        "not_converged",
        f"The fit stopped at a KKT violation of {solution.violation:.2g} with round-off of up to "
        f"{solution.error:.2g}, so it cannot be shown to meet `tol` = {tol:.2g}. The kernel's "
        "values times `C` are too large for float64: scale the features, lower `C`, or raise `tol`.",
    )


def _decomposition(
    problem: Problem, gram: Gram[Any], roundoff: Floats, budget: int, beta: Floats
) -> Decomposition:
    if gram.cost < KEEP_FROM_COST or len(beta) <= WHOLE:
        return Decomposition(problem, gram, problem.rows, roundoff, beta)
    distinct, rows = np.unique(problem.rows, return_inverse=True)
    return Decomposition(problem, KeptGram(gram, distinct, budget), rows, roundoff[distinct], beta)


def _is_settled(
    solution: Solution, problem: Problem, gram: Gram[Any], grams: Grams, tol: float
) -> bool:
    if not solution.violation <= tol or solution.error > 2 * tol:
        return False
    return gram.precision is np.float64 or _confirm(solution, problem, grams.exact[0], tol)


def _confirm(solution: Solution, problem: Problem, exact: Gram[Any], tol: float) -> bool:
    """Recompute in float64 the gradient of each variable that could be setting the violation.

    That makes the violation exact, and also tests the bound on the others' error.
    """
    beta, gradient, groups = solution.beta, solution.gradient, problem.groups
    variables = Variables(beta, gradient, problem.lower, problem.upper, groups)
    state = survey(variables, problem.epsilon, len(problem.sums))
    doubtful = np.flatnonzero(state.extremes(2 * solution.error, groups))
    support = np.flatnonzero(beta)
    targets = exact.subset(problem.rows[doubtful])
    true = problem.target[doubtful] - exact.apply(problem.rows[support], beta[support], targets)
    if np.abs(true - gradient[doubtful]).max(initial=0) > solution.error:
        return False
    gradient[doubtful] = true
    state = survey(variables, problem.epsilon, len(problem.sums))
    solution.violation, solution.levels, solution.tops = state.violation, state.levels, state.tops
    return state.violation <= tol
