"""From one decision for each pair of classes to one score for each class."""

from functools import cache

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.jit import compiled


@cache
def pairs(classes: int) -> Indices:
    """The pairs (i, j) with i < j, one to a row, in the order of the outputs."""
    table = np.column_stack(np.triu_indices(classes, 1))
    table.flags.writeable = False
    return table


def class_scores(outputs: Floats, classes: int) -> Floats:
    """Each class's votes, plus its summed margin squeezed into (−⅓, ⅓) to break ties."""
    return _tally(np.require(outputs, np.float64, ["C", "W"]), classes)


@compiled
def _tally(outputs: Floats, classes: int) -> Floats:
    scores, margins = np.zeros((len(outputs), classes)), np.empty(classes)
    for row in range(len(outputs)):
        votes, pair = scores[row], 0
        margins[:] = 0
        for i in range(classes):
            wins, margin = 0, 0.0
            for j in range(i + 1, classes):
                decision = outputs[row, pair]
                votes[j] += decision > 0
                margins[j] += decision
                wins += decision <= 0
                margin -= decision
                pair += 1
            margin += margins[i]
            votes[i] += wins + margin / (3 * (abs(margin) + 1))
    return scores
