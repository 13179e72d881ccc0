"""Sequential minimal optimisation of one block, with second-order pairs (Fan, Chen, Lin 2005).

The passes over the block have no branches: a bound is a huge term added to the gradient, and a
maximum carries its position in its last bits.
"""

from typing import Any

import numpy as np

from mercer.arrays import Floats
from mercer.gram.panels import aligned
from mercer.gram.square import Square, row_of
from mercer.jit import compiled, inlined, variable
from mercer.lanes import HAS_AVX512, count, filled, largest, load, maximum, store, tagged
from mercer.solver.problem import Variables, reach, slopes

POSITION_BITS = 12
LARGEST_BLOCK = 2**POSITION_BITS
STRIDE_BYTES = 256 if HAS_AVX512 else 128  # Four registers.
FLAT = 1e-12  # The curvature given to a pair that has none, relative to the diagonal.


@compiled
def smo(
    square: Square, variables: Variables, levels: Floats, epsilon: float, tol: float, budget: int
) -> tuple[int, bool, int]:
    """Step until the violation is `tol`. Gives the steps, whether it is, and the free count.

    The groups take turns. `levels` centre the gradient, which keeps its digits in float32.
    """
    beta, size, gram = variables.beta, len(square.rows), square.values
    blocked = float(np.finfo(gram.dtype).max / 8)
    shape = (2 + 2 * len(levels), size)
    table = aligned(np.empty((shape[0] + 1) * size, gram.dtype), shape[0] * size).reshape(shape)
    # gradient + terms[2·group] is `up`, and gradient + terms[2·group + 1] is `down`.
    gradient, diagonal, terms = table[0], table[1], table[2:]
    flat = 1e-30
    for k in range(size):
        gradient[k] = variables.gradient[k] - levels[variables.groups[k]]
        diagonal[k] = square.recipe.diagonal[square.rows[k]]
        flat = max(flat, FLAT * min(abs(diagonal[k]), 1.0))
        for group in range(len(levels)):
            terms[2 * group, k], terms[2 * group + 1, k] = -blocked, blocked
        _refresh(terms, variables, k, epsilon, blocked)

    rising = falling = row_of(square, variable(0))
    group = quiet = steps = 0
    step = pivot = 0.0
    while True:
        i = _descend(gram, rising, falling, step, gradient, terms, 2 * group, pivot)
        if steps == budget:
            break
        top, rising = np.float64(gradient[i]) + terms[2 * group, i], row_of(square, i)
        j, widest = _partner(gram, rising, i, top, gradient, diagonal, terms, 2 * group + 1, flat)
        gap = top - gradient[j] - terms[2 * group + 1, j]
        if gap <= 0 or (gap <= tol and largest(widest, POSITION_BITS)[0] <= tol):
            step, quiet = 0.0, quiet + 1
            if quiet == len(levels):
                break
        else:
            falling = row_of(square, j)
            curvature = np.float64(gram[rising + i]) + gram[falling + j] - 2 * gram[rising + j]
            step = _move(variables, i, j, gap / curvature if curvature > 0 else np.inf)
            _refresh(terms, variables, i, epsilon, blocked)
            _refresh(terms, variables, j, epsilon, blocked)
            quiet, steps, pivot = 0, steps + 1, top - gap / 2
        group = group + 1 if group + 1 < len(levels) else 0

    free = 0
    for k in range(size):
        variables.gradient[k] = gradient[k] + levels[variables.groups[k]]
        free += (variables.lower[k] < beta[k] < variables.upper[k]) and beta[k] != 0
    return steps, quiet == len(levels), free


@inlined
def _refresh(terms: Floats, variables: Variables, k: int, epsilon: float, blocked: float) -> None:
    row = 2 * variables.groups[k]
    terms[row, k], terms[row + 1, k] = slopes(
        variables.beta[k], 0.0, variables.lower[k], variables.upper[k], epsilon, blocked
    )


@inlined
def _descend(
    gram: Floats,
    rising: int,
    falling: int,
    step: float,
    gradient: Floats,
    terms: Floats,
    up: int,
    pivot: float,
) -> int:
    """Apply the last step, along two rows of `gram`, and find the greatest `up`.

    Tags cost a value its last digits, so values are taken from a `pivot` close to the greatest.
    """
    size = len(gradient)
    best = tagged(filled(gram, STRIDE_BYTES, np.finfo(gram.dtype).min), 0, POSITION_BITS)
    for k in range(0, size, count(best)):
        change = load(gram, falling + k, best) - load(gram, rising + k, best)
        values = load(gradient, k, best) + change * step
        store(gradient, k, values)
        rises = values + load(terms, up * size + k, best) - pivot
        best = maximum(tagged(rises, k, POSITION_BITS), best)
    return int(largest(best, POSITION_BITS)[1])


@inlined
def _partner(
    gram: Floats,
    row: int,
    i: int,
    top: float,
    gradient: Floats,
    diagonal: Floats,
    terms: Floats,
    down: int,
    flat: float,
) -> tuple[int, Any]:
    """The variable whose fall, as i rises, gains most: gap²/curvature. Also the widest gaps."""
    size, own = len(gradient), diagonal[i]
    best = widest = filled(gram, STRIDE_BYTES, 0.0)
    for k in range(0, size, count(best)):
        gaps = maximum(top - load(gradient, k, best) - load(terms, down * size + k, best), 0.0)
        curvatures = load(diagonal, k, best) + own - load(gram, row + k, best) * 2.0
        gains = gaps * gaps / maximum(curvatures, flat)
        best, widest = maximum(tagged(gains, k, POSITION_BITS), best), maximum(gaps, widest)
    return largest(best, POSITION_BITS)[1], widest


@inlined
def _move(variables: Variables, i: int, j: int, step: float) -> float:
    """Raise βᵢ and lower βⱼ by `step`, or less, landing exactly on what stops them."""
    beta, lower, upper = variables.beta, variables.lower, variables.upper
    ceiling, floor = reach(beta[i], lower[i], upper[i])[1], reach(beta[j], lower[j], upper[j])[0]
    rise, fall = ceiling - beta[i], beta[j] - floor
    step = min(step, rise, fall)
    # A variable left within round-off of its bound would count as free, and set the intercept.
    nearly = step + 1e-14 * max(step, abs(beta[i]), abs(beta[j]))
    beta[i] = ceiling if rise <= nearly else beta[i] + step
    beta[j] = floor if fall <= nearly else beta[j] - step
    return step
