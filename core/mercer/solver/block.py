"""Optimising one working set."""

from mercer.arrays import Floats
from mercer.gram.square import Square
from mercer.monitor import Monitor
from mercer.solver.newton import newton
from mercer.solver.problem import Variables
from mercer.solver.smo import smo

# Costs in nanoseconds on a typical core. Only their ratios matter.
STEP_COST, STEP_COST_PER_VARIABLE = 80.0, 0.35
NEWTON_COST, FACTOR_COST, DELETION_COST = 150_000.0, 0.02, 0.4
MOST_NEWTON_STEPS = 20


def optimise(
    square: Square, block: Variables, levels: Floats, epsilon: float, tol: float, monitor: Monitor
) -> int:
    """Bring the block's violation down to `tol`, or a long way towards it. Gives the SMO steps.

    A Newton step is taken whenever SMO has spent what one should cost, so that neither method
    can waste more time than the other uses.
    """
    step_cost = STEP_COST + STEP_COST_PER_VARIABLE * len(square.rows)
    budget = max(2 * len(square.rows), int(NEWTON_COST / step_cost))
    steps = paid = newton_steps = 0
    fixed_share = 0.2
    while newton_steps < MOST_NEWTON_STEPS:
        taken, is_optimal, free = smo(square, block, levels, epsilon, tol, budget)
        steps += taken
        if is_optimal:
            break
        monitor.check()
        price = NEWTON_COST + free**2 * (10 + free * (FACTOR_COST + DELETION_COST * fixed_share))
        if (steps - paid) * step_cost > price:
            fixed_share = newton(square, block, epsilon, len(levels)) / max(1, free)
            paid, newton_steps = steps, newton_steps + 1
    return steps
