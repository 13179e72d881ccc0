"""A vector kernel as profile(scale · measure(x, z) + offset), so its loops are written once."""

import math
from typing import Any, NamedTuple

import numpy as np

from mercer.arrays import Floats
from mercer.jit import compiled, inlined
from mercer.lanes import count, filled, load, maximum, split_exp2, store

DOT, SQUARED_DISTANCE, MANHATTAN, CHI_SQUARED = range(4)
POWER, EXP, TANH = range(3)

PANEL_BYTES = 256  # Eight AVX2 registers: enough sums in flight to hide an FMA's latency.
PADDING = PANEL_BYTES // 4  # Rows of blocks are padded to whole panels of either precision.

LOG2_E = math.log2(math.e)
TANH_SATURATION = 60.0  # Past 2^±60, tanh is ±1 in float64.


class Formula(NamedTuple):
    """Distances go with the profile EXP and a negative scale; DOT goes with the others."""

    measure: int
    profile: int
    scale: float = 1.0
    offset: float = 0.0
    degree: int = 1

    def of(self, measures: Floats) -> Floats:
        """The kernel's values at a vector of measures."""
        row = np.zeros((1, padded(len(measures))))
        row[0, : len(measures)] = measures
        finish(row, np.zeros(1), np.zeros(row.shape[1]), self)
        return row[0, : len(measures)]


def padded(size: int) -> int:
    return -(-size // PADDING) * PADDING


@inlined
def profile(measures: Any, formula: Formula) -> Any:
    """The kernel's values at lanes of measures."""
    if formula.profile == EXP:
        # Round-off may leave a distance just below zero. NaN, from far overflow, must give 0.
        power, rest = split_exp2(maximum(0.0, measures) * (formula.scale * LOG2_E))
        return power + power * rest
    argument = measures * formula.scale + formula.offset
    if formula.profile == TANH:
        lowered = maximum(argument * (-2 * LOG2_E), -TANH_SATURATION)
        power, rest = split_exp2(maximum(0.0 - lowered, -TANH_SATURATION))
        less_one = power * rest + (power - 1.0)  # e²ˣ − 1, accurate near zero too.
        return less_one / (less_one + 2.0)
    result = argument
    for _ in range(formula.degree - 1):
        result = result * argument
    return result


@compiled
def finish(block: Floats, row_terms: Floats, column_terms: Floats, formula: Formula) -> None:
    """Turn a padded block into kernel values, where each measure is its cell plus both terms."""
    like = filled(block, PANEL_BYTES, 0.0)
    height, width = block.shape
    for row in range(height):
        for column in range(0, width, count(like)):
            terms = load(column_terms, column, like) + row_terms[row]
            cell = row * width + column
            store(block, cell, profile(load(block, cell, like) + terms, formula))
