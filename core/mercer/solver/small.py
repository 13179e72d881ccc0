"""Programs that fit in one working set, many to a call, since each takes less than Python would."""

import math
from typing import Any

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.gram.base import Gram
from mercer.gram.formula import PADDING
from mercer.gram.square import Recipe, open_square, subtract_product
from mercer.jit import compiled
from mercer.solver.problem import SAFETY, Problem, Solution, Variables, variables_between
from mercer.solver.smo import smo
from mercer.solver.working_set import adopt, choose, padded_copy, record, survey

SMALL, SMALL_IF_LINEAR = 2048, 768  # A linear kernel updates any number of gradients for free.
VIOLATORS = 64
FIRST_STEPS, MOST_STEPS = 200, 12_000  # Past the most, Newton steps are likely to do better.
MOST_ROUNDS = 30
REDUCTION = 0.05


def solve_small(
    problem: Problem, gram: Gram[Any], roundoff: Floats, tols: Floats, solution: Solution
) -> None:
    """Advance each small program of `solution`, most of them all the way to their tolerance."""
    sizes, recipe = problem.sizes, gram.recipe
    small = np.flatnonzero(sizes <= (SMALL if gram.cost else SMALL_IF_LINEAR))
    if recipe is not None and len(small):
        variables, largest = problem.variables(solution.beta, solution.gradient), sizes[small].max()
        programs = (small, problem.rows, problem.starts, problem.epsilon, tols)
        rooms = recipe.room(largest), recipe.room(largest // 2)
        _solve_each(variables, *programs, recipe, *rooms, roundoff, solution)


@compiled
def _solve_each(
    variables: Variables,
    programs: Indices,
    rows: Indices,
    starts: Indices,
    epsilon: float,
    tols: Floats,
    recipe: Recipe,
    room: Floats,
    spare_room: Floats,
    roundoff: Floats,
    solution: Solution,
) -> None:
    for program in programs:
        first, size = starts[program], starts[program + 1] - starts[program]
        own = variables_between(variables, first, first + size)
        chosen, block = padded_copy(own, np.arange(size + PADDING), size)
        own_roundoff, noise = np.empty(len(chosen)), 0.0
        for k in range(len(chosen)):
            chosen[k] = rows[first + chosen[k]]
            own_roundoff[k] = roundoff[chosen[k]]
        square, everyone = open_square(recipe, chosen, room), np.arange(len(chosen))
        subtract_product(square, everyone, block.beta, block.gradient)

        # The first round takes every variable. If it is slow to end, later ones take only a few.
        for rounds in range(MOST_ROUNDS + 1):
            state, tol = survey(block, epsilon, solution.levels.shape[1]), tols[program]
            budget = MOST_STEPS - solution.steps[program]
            if state.violation <= 0.95 * tol or rounds == MOST_ROUNDS or budget <= 0:
                break
            shrinks = rounds > 0 and state.free + VIOLATORS + PADDING <= size // 2
            members, part = choose(block, state, VIOLATORS if shrinks else len(chosen), shrinks)
            if shrinks:
                inner = open_square(recipe, _taken(chosen, members), spare_room)
                tol = max(tol, REDUCTION * state.violation)
            else:
                inner, budget = square, min(budget, (FIRST_STEPS + size // 2) << rounds)
            solution.steps[program] += smo(inner, part, state.levels, epsilon, 0.9 * tol, budget)[0]
            moved, changes, _, _ = adopt(block, members, part, everyone, own_roundoff)
            subtract_product(square, moved, changes, block.gradient)

        for k in range(size):
            own.beta[k], own.gradient[k] = block.beta[k], block.gradient[k]
            noise += (block.beta[k] * own_roundoff[k]) ** 2
        record(state, solution, program)
        solution.errors[program] = SAFETY * math.sqrt(noise)


@compiled
def _taken(values: Indices, places: Indices) -> Indices:
    """values[places], which Numba is slow to compile."""
    taken = np.empty_like(places)
    for k in range(len(places)):
        taken[k] = values[places[k]]
    return taken
