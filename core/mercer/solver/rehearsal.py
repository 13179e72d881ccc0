"""A run through every compiled loop of the solver, some of which few real fits reach."""

from typing import Any

import numpy as np

from mercer.gram.base import Gram
from mercer.monitor import Monitor
from mercer.solver.confirmation import confirm
from mercer.solver.decomposition import Decomposition
from mercer.solver.newton import newton
from mercer.solver.problem import Problem, Solution
from mercer.solver.small import solve_small
from mercer.solver.smo import smo
from mercer.solver.working_set import choose, survey


def rehearse(gram: Gram[Any]) -> None:
    """`gram` must have a recipe, and at least three sources that are all different."""
    rows, roundoff = np.arange(gram.size), gram.roundoff()
    bounds = np.full(gram.size, 100.0)
    problem = Problem.single(rows, rows / gram.size, -bounds, bounds, total=1.0)
    solution = Solution.blank(problem, problem.feasible(None))
    solve_small(problem, gram, roundoff, np.array([0.1]), solution)
    decomposition = Decomposition(problem, gram, rows, roundoff, solution, Monitor())
    decomposition.run(1e-3)
    variables = problem.variables(solution.beta, solution.gradient)
    state = survey(variables, 0.0, 1)
    chosen, block = choose(variables, state, gram.size, True)
    square = decomposition.square(chosen)
    smo(square, block, state.levels, 0.0, 1e-3, 1)
    newton(square, block, 0.0, 1)
    if gram.precision is np.float64:
        confirm(problem, solution, gram, np.ones(1), np.array([True]))
