"""Newton steps on a block's free variables, for the ill-conditioned blocks on which SMO crawls."""

import numpy as np

from mercer.arrays import Floats, Indices, Mask
from mercer.gram.square import Square, submatrix, subtract_product
from mercer.jit import compiled, compiled_sums, inlined
from mercer.solver.problem import Variables, reach

RIDGE = {np.float32: 1e-5, np.float64: 1e-12}  # Above the round-off in a block's eigenvalues.


def newton(square: Square, variables: Variables, epsilon: float, group_count: int) -> int:
    """Maximise over the free variables, fixing each that meets a bound. Gives how many did."""
    beta = variables.beta
    free = np.flatnonzero((variables.lower < beta) & (beta < variables.upper) & (beta != 0))
    if len(free) < 3:
        return 0
    hessian = submatrix(square, free)
    diagonal = hessian.diagonal()  # Its mean counts too, since a row at the origin has 0 there.
    np.fill_diagonal(
        hessian, diagonal + RIDGE[square.values.dtype.type] * (diagonal + diagonal.mean())
    )
    try:
        factor = np.linalg.cholesky(hessian, upper=True)
    except np.linalg.LinAlgError:  # An indefinite kernel: SMO goes on alone.
        return 0
    groups = variables.groups[free]
    slope = variables.gradient[free] - epsilon * np.sign(beta[free])
    sides = [groups == group for group in range(group_count)]
    for members in filter(np.any, sides):
        slope[members] -= slope[members].mean()

    before = beta[free]
    fixed = _ascend(np.column_stack([factor, slope, *sides]), free, variables)
    subtract_product(square, free, beta[free] - before, variables.gradient)
    return fixed


@compiled
def _ascend(system: Floats, free: Indices, variables: Variables) -> int:
    """`system` is U with H = UᵀU, then the slope, then each group's indicator, as columns."""
    size = len(free)
    is_live, direction = np.ones(size, np.bool_), np.zeros(size)
    _solve_forward(system)
    for fixed in range(size):
        _find_direction(system, is_live, direction)
        _hold_sums(direction, is_live, free, variables, system.shape[1] - size - 1)
        length, stop, bound = 1.0, -1, 0.0
        for k in range(size):
            if direction[k] != 0:
                i = free[k]
                floor, ceiling = reach(variables.beta[i], variables.lower[i], variables.upper[i])
                if variables.beta[i] == 0:  # It arrived at the corner together with another.
                    floor = ceiling = 0.0
                end = ceiling if direction[k] > 0 else floor
                if (end - variables.beta[i]) / direction[k] < length:
                    length, stop, bound = (end - variables.beta[i]) / direction[k], k, end
        for k in range(size):
            i = free[k]
            moved = bound if k == stop else variables.beta[i] + length * direction[k]
            variables.beta[i] = min(max(moved, variables.lower[i]), variables.upper[i])
            system[k, size] *= 1 - length
        if stop < 0:
            return fixed
        _delete(system, is_live, stop)
    return size


@inlined
def _solve_forward(system: Floats) -> None:
    """Multiply the columns to the right of U by U⁻ᵀ."""
    size, width = system.shape
    for k in range(size):
        for column in range(size, width):
            system[k, column] /= system[k, k]
            for later in range(k + 1, size):
                system[later, column] -= system[k, later] * system[k, column]


@compiled_sums
def _find_direction(system: Floats, is_live: Mask, direction: Floats) -> None:
    """Solve H·direction = slope − Σ λ·indicator, with each λ such that its group's sum holds."""
    size, width = system.shape
    for column in range(size + 1, width):  # Gram–Schmidt, which leaves the span as it is.
        length = _dot(system, column, column)
        for other in range(size, width):
            if length > 0 and (other == size or other > column):
                overlap = _dot(system, column, other) / length
                for k in range(size):
                    system[k, other] -= overlap * system[k, column]
    for k in range(size - 1, -1, -1):
        row, known, total = system[k, k + 1 : size], direction[k + 1 :], 0.0
        if is_live[k]:
            for later in range(len(row)):
                total += row[later] * known[later]
        direction[k] = (system[k, size] - total) / system[k, k] if is_live[k] else 0.0


@inlined
def _hold_sums(
    direction: Floats, is_live: Mask, free: Indices, variables: Variables, group_count: int
) -> None:
    """Remove what round-off added to each group's sum: a near-singular H magnifies it."""
    for group in range(group_count):
        total, members = 0.0, 0
        for k in range(len(free)):
            if is_live[k] and variables.groups[free[k]] == group:
                total, members = total + direction[k], members + 1
        for k in range(len(free)):
            if is_live[k] and variables.groups[free[k]] == group:
                direction[k] -= total / members


@inlined
def _dot(system: Floats, a: int, b: int) -> float:
    total = 0.0
    for k in range(len(system)):
        total += system[k, a] * system[k, b]
    return total


@inlined
def _delete(system: Floats, is_live: Mask, gone: int) -> None:
    """Take a variable out of the factor, by rotating its row into the rows below."""
    is_live[gone] = False
    for k in range(gone + 1, len(system)):
        if is_live[k]:
            row, spare = system[k, k:], system[gone, k:]
            radius = np.sqrt(row[0] ** 2 + spare[0] ** 2)
            cosine, sine = row[0] / radius, spare[0] / radius
            for column in range(len(row)):
                a, b = row[column], spare[column]
                row[column], spare[column] = cosine * a + sine * b, cosine * b - sine * a
    system[gone, :] = 0
