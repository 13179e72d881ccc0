"""Refusing at once an exact fit that clearly cannot finish within its time limit.

No fit can do without the kernel values between its support vectors and its rows. Two small fits
show how the support grows, and it tends to grow no slower later, so the estimate errs low.
"""

import math
import time

import numpy as np

from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.learners.base import Learner, Sample
from mercer.monitor import Monitor

PILOT_ROWS = (2_000, 8_000)
FEWEST_ROWS = 40_000
SLOWEST_MULTIPLY_ADD = 1e-10  # In seconds. A fit that could make every value at this rate is safe.
MARGIN = 1.5
PROBE_SOURCES = 256


def require_time(
    learner: Learner, sample: Sample, targets: Array, weights: Floats, monitor: Monitor
) -> None:
    size = np.count_nonzero(weights)
    if size < FEWEST_ROWS or math.isinf(monitor.seconds_left):
        return
    if size**2 * sample.gram(np.float32).cost * SLOWEST_MULTIPLY_ADD < monitor.seconds_left:
        return
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    try:
        (few, _), (more, share) = (
            _pilot(learner, sample, targets, weights, rows[:count], monitor) for count in PILOT_ROWS
        )
    except InvalidInput:  # The fit itself will say what is wrong, if anything is.
        return
    growth = min(1.0, math.log(more / few) / math.log(PILOT_ROWS[1] / PILOT_ROWS[0]))
    support = more * (size / PILOT_ROWS[1]) ** growth
    seconds = support * share * size * _seconds_per_value(sample, rows[: PILOT_ROWS[1]])
    if seconds > MARGIN * monitor.seconds_left:
        raise InvalidInput(
            "not_converged",
            f"An exact fit of these {size:,} rows would take at least {seconds:,.0f} s, and its "
            f"time limit leaves {monitor.seconds_left:,.0f} s. Set `approximate`, or raise "
            "`time_limit`.",
        )


def _pilot(
    learner: Learner,
    sample: Sample,
    targets: Array,
    weights: Floats,
    rows: Indices,
    monitor: Monitor,
) -> tuple[int, float]:
    """The nonzero coefficients of a fit to `rows`, and about what share of the rows each meets."""
    kept = np.zeros(len(weights))
    kept[rows] = weights[rows]
    fit = learner.fit(sample, targets, kept, monitor=monitor.split([0])[0])
    classes = (1 + math.sqrt(1 + 8 * len(fit.intercepts))) / 2
    return max(1, fit.coefficients.size), 2 / classes


def _seconds_per_value(sample: Sample, rows: Indices) -> float:
    gram, ones, least = sample.gram(np.float32), np.ones(PROBE_SOURCES), math.inf
    targets = gram.subset(rows)
    for _ in range(3):
        started = time.perf_counter()
        gram.apply(rows[:PROBE_SOURCES], ones, targets)
        least = min(least, time.perf_counter() - started)
    return least / (PROBE_SOURCES * len(rows))
