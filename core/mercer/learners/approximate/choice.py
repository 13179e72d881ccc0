"""Which rows become landmarks: a random draw, improved by the targets where there are any."""

import numpy as np

from mercer import threads
from mercer.arrays import Floats, Indices
from mercer.gram.base import tiles
from mercer.gram.matrix import require_finite
from mercer.learners.approximate.landmarks import Landmarks
from mercer.learners.base import Sample
from mercer.learners.linear_systems import column_dots, ratios
from mercer.monitor import Monitor

_PILOT_ROWS_PER_LANDMARK = 12
_MOST_PILOT_ROWS = 16_000
_SPARES_PER_LANDMARK = 2
_MOST_SPARES = 1500
_STRIP = 256
_LEAST_NOVELTY = 1e-5
"""The share of a candidate's variance below which what it adds is float32's round-off."""


def pilot_size(landmarks: int) -> int:
    return max(landmarks, min(_PILOT_ROWS_PER_LANDMARK * landmarks, _MOST_PILOT_ROWS))


def draw(chances: Floats, count: int, random: np.random.Generator) -> Indices:
    """Up to `count` rows, without replacement, in proportion to their `chances`."""
    rows = np.flatnonzero(chances)
    waits = random.standard_exponential(len(rows)) / chances[rows]
    soonest = np.argpartition(waits, min(count, len(rows)) - 1)[:count]
    return rows[soonest[np.argsort(waits[soonest])]]


def most_useful(
    sample: Sample, pilot: Indices, targets: Floats, count: int, monitor: Monitor
) -> Indices:
    """The `count` of the first `pilot` rows that best explain the pilot's `targets`.

    Greedy forward selection for a ridge fit (Smola and Bartlett 2001).
    """
    if len(pilot) == count or 2 * len(Landmarks.among(sample, pilot[:count])) < count:
        return pilot[:count]  # There is no choice, or any draw spans all that there is.
    pool = pilot[: count + min(_SPARES_PER_LANDMARK * count, _MOST_SPARES)]
    matrix, right = _normal_equations(sample, pool, pilot, targets, monitor)
    is_spare = np.ones(len(pool), bool)
    best = _forward_selection(matrix, right, count, monitor)
    is_spare[best] = False
    return np.concatenate([pool[best], pool[is_spare]])[:count]


def _normal_equations(
    sample: Sample, pool: Indices, pilot: Indices, targets: Floats, monitor: Monitor
) -> tuple[Floats, Floats]:
    """K + BBᵀ and B·targets, for the kernel K among the pool, and B to the pilot, centred."""
    gram = sample.gram(np.float32)
    matrix = require_finite(gram.square(pool))
    magnitude = np.abs(matrix.diagonal()).max() or 1
    values = np.empty((len(pool), len(pilot)), gram.precision)
    everyone = gram.subset(pilot)

    def fill(span: slice) -> None:
        monitor.check()
        block = np.divide(gram.block(pool[span], everyone), magnitude, out=values[span])
        block -= require_finite(block.mean(axis=1, keepdims=True))

    def multiply(span: slice) -> None:
        monitor.check()
        left = slice(span.stop)
        matrix[span, left] = matrix[span, left] / magnitude + values[span] @ values[left].T
        matrix[left, span] = matrix[span, left].T

    spans = tiles(len(pool), _STRIP)
    threads.spread(fill, spans)
    threads.spread(multiply, spans[::-1])
    targets = targets - targets.mean(axis=0)
    return matrix, values @ (targets / (np.abs(targets).max() or 1)).astype(values.dtype)


def _forward_selection(matrix: Floats, right: Floats, count: int, monitor: Monitor) -> list[int]:
    """A Cholesky factorisation that pivots on whichever variable most lowers the squared error."""
    novelty = matrix.diagonal().copy()
    least = _LEAST_NOVELTY * np.abs(novelty)
    factor = np.empty((count, len(matrix)), matrix.dtype)
    chosen: list[int] = []
    for step in range(count):
        monitor.check()
        gains = ratios(column_dots(right.T, right.T), novelty * (novelty > least))
        best = int(gains.argmax())
        if not gains[best] > 0:
            break
        pivot = np.sqrt(novelty[best])
        column = (matrix[best] - factor[:step, best] @ factor[:step]) / pivot
        factor[step] = column = column * (novelty > least)
        right -= np.outer(column, right[best] / pivot)
        novelty -= column**2
        novelty[best] = 0
        chosen.append(best)
    return chosen
