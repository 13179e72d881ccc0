"""What the support vector machines share: solving their duals, and making a `Fit` of the answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mercer import threads
from mercer.arrays import Array, Floats, Indices, Matrix
from mercer.learners.base import Fit, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.limits import limits
from mercer.monitor import Monitor
from mercer.solver import Grams, Problem, Solution

THREADED_ROWS = 4000  # Fewer, over all duals, are solved before a second thread would help.
OUTPUT_SHARE = 0.1  # The part of `tol` that round-off may take in predictions.


class Machine(NamedTuple):
    """One decision function, Σ beta·k(rows, ·) + intercept, and its `values` at those rows."""

    rows: Indices
    beta: Floats
    intercept: float
    values: Floats
    violation: float = 0.0
    steps: int = 0

    @classmethod
    def of(cls, problem: Problem, solution: Solution, intercept: float) -> "Machine":
        values = problem.target - solution.gradient + intercept
        return cls(
            problem.rows, solution.beta, intercept, values, solution.violation, solution.steps
        )

    def over(self, divisor: float) -> "Machine":
        return self._replace(
            beta=self.beta / divisor,
            intercept=self.intercept / divisor,
            values=self.values / divisor,
            violation=self.violation / divisor,
        )

    def spread_values(self, size: int) -> Floats:
        """The values by row of the sample, and 0 for rows that took no part."""
        values = np.zeros(size)
        values[self.rows] = self.values
        return values


@dataclass(frozen=True)
class Optimum:
    """A dual's solution, kept to start the next from: `beta` at `rows`, under these bounds."""

    rows: Indices
    beta: Floats
    bounds: Floats

    def guess(self, rows: Indices, bounds: Floats, size: int) -> Floats:
        """The solution for other rows and bounds: what was at its bound stays at the new one."""
        shares = np.zeros(size)
        shares[self.rows] = self.beta / self.bounds
        at_bound = np.count_nonzero(np.abs(shares) == 1)
        if 4 * at_bound >= np.count_nonzero(shares):
            return shares[rows] * bounds
        beta = np.zeros(size)
        beta[self.rows] = self.beta
        return beta[rows]


def grams_of(sample: Sample, duals: int, monitor: Monitor) -> Grams:
    sharers = min(threads.cores(), duals * sample.fits)
    return Grams(
        lambda: sample.fastest_gram(monitor), sample.gram, limits().kernel_cache_bytes // sharers
    )


def solve_all(
    work: Callable[[int, Monitor], Machine], sizes: Sequence[int], monitor: Monitor
) -> list[Machine]:
    """`work` on each dual, largest first, so that no thread is left with a long one at the end."""
    parts = monitor.split(sizes)
    if sum(sizes) < THREADED_ROWS and max(sizes) <= 256:
        return [work(number, part) for number, part in enumerate(parts)]
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    with threads.serial_blas():
        solved = threads.spread(lambda number: work(number, parts[number]), order)
    return [machine for _, machine in sorted(zip(order, solved, strict=True), key=lambda x: x[0])]


def assemble(
    sample: Sample,
    centre: Floats | None,
    machines: Sequence[Machine],
    tol: float,
    fitted: Array | None,
    state: object,
) -> Fit:
    """The machines as one expansion. They were solved on the sample less `centre`, if given."""
    support, coefficients = _coefficients(machines, len(sample))
    intercepts = np.array([machine.intercept for machine in machines])
    if centre is not None:
        intercepts -= centre @ (sample.rows.vectors[support].T @ coefficients)
    return Fit(
        sample,
        support,
        coefficients,
        intercepts,
        kkt_violation=max(machine.violation for machine in machines),
        notices=indefinite_notices(sample),
        fitted=fitted,
        tolerance=OUTPUT_SHARE * tol,
        steps=tuple(machine.steps for machine in machines),
        state=state,
    )


def _coefficients(machines: Sequence[Machine], size: int) -> tuple[Indices, Matrix]:
    used = [machine.beta.nonzero()[0] for machine in machines]
    rows = np.concatenate([m.rows[kept] for m, kept in zip(machines, used, strict=True)])
    values = np.concatenate([m.beta[kept] for m, kept in zip(machines, used, strict=True)])
    outputs = np.repeat(np.arange(len(machines)), [len(kept) for kept in used])
    counts = np.bincount(rows, minlength=size)
    support, order = counts.nonzero()[0], np.argsort(rows, kind="stable")
    starts = np.concatenate([[0], np.cumsum(counts[support])])
    shape = (len(support), len(machines))
    return support, csr_array((values[order], outputs[order], starts), shape=shape)
