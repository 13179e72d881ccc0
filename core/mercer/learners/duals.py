"""What the support vector machines share: their solved duals, and the `Fit` made of those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mercer import threads
from mercer.arrays import Array, Floats, Indices
from mercer.errors import InvalidInput
from mercer.gram.linear import normals
from mercer.learners.base import Fit, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.limits import limits
from mercer.monitor import Monitor
from mercer.solver import Grams, Problem, Solution

OUTPUT_SHARE = 0.1  # The part of `tol` that round-off may take in predictions.
RELEASED_SHARE = 0.25
LARGEST_BOUND = 1e150


class Machines(NamedTuple):
    """Decision functions Σ beta·k(rows, ·) + intercept. The p-th has the next `counts[p]` terms."""

    rows: Indices
    beta: Floats
    counts: Indices
    intercepts: Floats
    violations: Floats
    steps: Indices

    @classmethod
    def of(cls, problem: Problem, solution: Solution, intercepts: Floats) -> Machines:
        support = solution.beta.nonzero()[0]
        starts = support.searchsorted(problem.starts)
        terms = problem.rows[support], solution.beta[support], starts[1:] - starts[:-1]
        return cls(*terms, intercepts, solution.violations, solution.steps)

    @classmethod
    def joined(cls, parts: Sequence[Machines]) -> Machines:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def over(self, divisors: Floats) -> Machines:
        return self._replace(
            beta=self.beta / divisors.repeat(self.counts),
            intercepts=self.intercepts / divisors,
            violations=self.violations / divisors,
        )


class Optimum(NamedTuple):
    """Solved duals, kept to start others from: β at some `places` of a table, and the rows' bounds.

    The table has a column for each row of the sample, and a line for each variable of a row.
    """

    places: Indices
    beta: Floats
    bounds: Floats

    def guesses(self, bounds: Floats, lines: int = 1) -> Floats | None:
        """The flat table, to start from under other bounds, or None if zero is a better start.

        It is when much lay at bounds that have grown, since all of that has far to move.
        """
        rows = self.places % len(bounds)
        old = self.bounds[rows]
        is_released = (np.abs(self.beta) == old) & (bounds[rows] > 2 * old)
        if np.count_nonzero(is_released) > RELEASED_SHARE * len(rows):
            return None
        table = np.zeros(lines * len(bounds))
        table[self.places] = self.beta
        return table


def bounds_of(C: float, weights: Floats) -> Floats:
    if not C * float(weights.max()) <= LARGEST_BOUND:
        raise InvalidInput(
            "overflow",
            f"`C` times the largest weight is over {LARGEST_BOUND:g}, so the fit would overflow. "
            "Lower `C` or the weights.",
        )
    return C * weights


def grams_of(sample: Sample, duals: int, monitor: Monitor) -> Grams:
    sharers = min(threads.cores(), duals * sample.fits)
    return Grams(
        lambda: sample.fastest_gram(monitor, duals),
        sample.gram,
        limits().kernel_cache_bytes // sharers,
    )


def assemble(
    sample: Sample,
    centre: Floats | None,
    machines: Machines,
    tol: float,
    fitted: Array | None,
    state: Optimum,
) -> Fit:
    """The machines as one expansion. They were solved on the sample less `centre`, if given."""
    uses = np.bincount(machines.rows, minlength=len(sample))
    support, order = uses.nonzero()[0], machines.rows.argsort(kind="stable")
    outputs = np.arange(len(machines.counts)).repeat(machines.counts)
    coefficients = csr_array(
        (machines.beta[order], outputs[order], np.concatenate([[0], uses[support].cumsum()])),
        shape=(len(support), len(machines.counts)),
    )
    intercepts = machines.intercepts
    if centre is not None:
        intercepts = intercepts - centre @ normals(sample.rows.vectors[support], coefficients)
    return Fit(
        sample,
        support,
        coefficients,
        intercepts,
        kkt_violation=float(machines.violations.max()),
        notices=indefinite_notices(sample),
        fitted=fitted,
        tolerance=OUTPUT_SHARE * tol,
        steps=tuple(machines.steps.tolist()),
        state=state,
    )


def values_by_row(problem: Problem, solution: Solution, intercept: float, size: int) -> Floats:
    """One program's decision values at the rows of the sample, and 0 where a row took no part."""
    values = np.zeros(size)
    values[problem.rows] = problem.target - solution.gradient + intercept
    return values
