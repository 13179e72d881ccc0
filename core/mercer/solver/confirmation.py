"""Checking in float64 what was solved in float32, at a small part of the cost of solving it."""

from typing import Any

import numpy as np

from mercer.arrays import Floats, Indices, Mask
from mercer.gram.base import Gram
from mercer.jit import compiled
from mercer.solver.problem import Problem, Solution, Variables, variables_between
from mercer.solver.working_set import record, survey

NEAR = 0.4  # Of the bound on round-off, which the true errors seldom reach half of.


def confirm(
    problem: Problem, solution: Solution, exact: Gram[Any], tols: Floats, settled: Mask
) -> None:
    """Recompute in float64 the gradient of the variables that set each violation.

    They are all that round-off could carry past the tolerance, and any others near the extremes.
    That makes the violation exact, and also tests the bound on the error of the rest: a program
    that fails the test is no longer `settled`.
    """
    beta, gradient, rows, starts = solution.beta, solution.gradient, problem.rows, problem.starts
    errors = np.where(settled, solution.errors, 0)
    margins = np.maximum(NEAR * errors, 2 * errors - np.abs(tols - solution.violations))
    state = (problem.variables(beta, gradient), starts, problem.epsilon, settled, margins, solution)
    doubtful, support = _appraise(*state).nonzero()[0], beta.nonzero()[0]
    true = problem.target[doubtful] - exact.apply_each(
        rows[support],
        beta[support],
        support.searchsorted(starts),
        rows[doubtful],
        doubtful.searchsorted(starts),
    )
    owners = problem.owners(doubtful)
    settled[owners[np.abs(true - gradient[doubtful]) > errors[owners]]] = False
    gradient[doubtful] = true
    _appraise(*state)


@compiled
def _appraise(
    variables: Variables,
    starts: Indices,
    epsilon: float,
    wanted: Mask,
    margins: Floats,
    solution: Solution,
) -> Mask:
    """Record the `wanted` programs' violations, and mark the variables within `margins` of one."""
    doubtful = np.zeros(len(variables.beta), np.bool_)
    for program in range(len(wanted)):
        if wanted[program]:
            first, margin = starts[program], margins[program]
            own = variables_between(variables, first, starts[program + 1])
            state = survey(own, epsilon, solution.levels.shape[1])
            record(state, solution, program)
            for k in range(len(own.beta)):
                top, bottom = state.tops[own.groups[k]], state.bottoms[own.groups[k]]
                is_highest = state.up[k] >= top - margin > -np.inf
                doubtful[first + k] = is_highest or state.down[k] <= bottom + margin < np.inf
    return doubtful
