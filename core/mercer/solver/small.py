"""Programs that fit in one working set, many to a call, since each takes less than Python would."""

import math

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.gram.formula import PADDING
from mercer.gram.square import Recipe, open_square, subtract_product
from mercer.jit import compiled
from mercer.solver.problem import SAFETY, Problem, Solution, Variables, variables_between
from mercer.solver.smo import LARGEST_BLOCK, smo
from mercer.solver.working_set import padded_copy, record, survey

STEPS, STEPS_PER_VARIABLE = 2000, 2  # Past these, smaller working sets and Newton steps do better.
PASSES = 3


def solve_small(
    problem: Problem, recipe: Recipe, roundoff: Floats, tols: Floats, solution: Solution
) -> None:
    """Advance each small program of `solution`, most of them all the way to their tolerance."""
    sizes = problem.sizes
    if len(small := sizes[sizes <= LARGEST_BLOCK]):
        variables = problem.variables(solution.beta, solution.gradient)
        program = (problem.rows, problem.starts, problem.epsilon, tols)
        _solve_each(variables, *program, recipe, recipe.room(small.max()), roundoff, solution)


@compiled
def _solve_each(
    variables: Variables,
    rows: Indices,
    starts: Indices,
    epsilon: float,
    tols: Floats,
    recipe: Recipe,
    room: Floats,
    roundoff: Floats,
    solution: Solution,
) -> None:
    for program in range(len(tols)):
        first, size = starts[program], starts[program + 1] - starts[program]
        if size > LARGEST_BLOCK:
            continue
        own, tol = variables_between(variables, first, first + size), tols[program]
        chosen, block = padded_copy(own, np.arange(size + PADDING), size)
        for k in range(len(chosen)):
            chosen[k] = rows[first + chosen[k]]
        square = open_square(recipe, chosen, room)
        is_converging = True
        for passes in range(PASSES + 1):
            for k in range(size):  # SMO's own gradient has drifted, so it is made afresh.
                block.gradient[k] = own.gradient[k]
            subtract_product(square, block.beta, block.gradient)
            state = survey(block, epsilon, solution.levels.shape[1])
            if state.violation <= 0.95 * tol or passes == PASSES or not is_converging:
                break
            budget = STEPS + STEPS_PER_VARIABLE * size
            steps, is_converging, _ = smo(square, block, state.levels, epsilon, 0.9 * tol, budget)
            solution.steps[program] += steps
        noise = 0.0
        for k in range(size):
            own.beta[k], own.gradient[k] = block.beta[k], block.gradient[k]
            noise += (block.beta[k] * roundoff[chosen[k]]) ** 2
        record(state, solution, program)
        solution.errors[program] = SAFETY * math.sqrt(noise)
