"""Kernel ridge regression, for numbers and for classes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, lstsq

from mercer import threads
from mercer.arrays import Array, Floats, Indices
from mercer.learners.base import Fit, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.learners.linear_systems import Operator, column_dots, conjugate_gradients, inverse_of
from mercer.learners.symmetric import Symmetric
from mercer.learners.voting import pairs
from mercer.limits import require_within
from mercer.monitor import Monitor

_TOL = 1e-10
_JITTER = 1e-3
_ROWS_PER_STEP = 30
"""Factorising n rows takes about as long as n/30 products with their matrix."""

_FEWEST_STEPS = 24


@dataclass(frozen=True)
class Ridge:
    """Minimises Σᵢ weightᵢ·(yᵢ − f(xᵢ))² + α‖f‖², with no intercept: (K + α/weights)β = y.

    With `classes`, y is ±1 for each class against the rest, and the output for a pair of classes
    is half the difference of theirs.
    """

    alpha: float = 1.0
    classes: int | None = None

    @threads.serial_blas()
    def fit(
        self,
        sample: Sample,
        targets: Array,
        weights: Floats,
        *,
        start: Fit | None = None,
        monitor: Monitor,
    ) -> Fit:
        rows = np.flatnonzero(weights)
        self.require_room(len(rows))
        ridge, columns = self.alpha / weights[rows], self.columns(targets[rows])
        system = _System(sample, rows, ridge, monitor)
        coefficients = system.solve(columns)
        residuals = system.matrix @ coefficients - columns
        violation = float(np.abs(residuals).max() / (np.abs(columns).max() or 1))
        outputs = np.zeros((len(sample), columns.shape[1]))
        outputs[rows] = columns + residuals - ridge[:, None] * coefficients
        return self.fit_from(sample, rows, coefficients, outputs, violation)

    def columns(self, targets: Array) -> Floats:
        """The right-hand sides: the targets, or signs for each class. Two classes need only one."""
        if self.classes is None:
            return targets.astype(np.float64)[:, None]
        codes = np.arange(self.classes) if self.classes > 2 else 1
        return np.where(targets[:, None] == codes, 1.0, -1.0)

    def fit_from(
        self, sample: Sample, support: Indices, coefficients: Floats, outputs: Floats, error: float
    ) -> Fit:
        """The fit, given the coefficients and the training outputs for each of the `columns`."""
        fitted: Array = outputs[:, 0]
        if self.classes == 2:
            fitted = (fitted > 0).astype(np.intp)
        elif self.classes is not None:
            fitted = outputs.argmax(axis=1)
            first, second = pairs(self.classes).T
            halves = coefficients / 2
            coefficients = halves.take(second, axis=1) - halves.take(first, axis=1)
        intercepts = np.zeros(coefficients.shape[1])
        notices = indefinite_notices(sample)
        return Fit(sample, support, coefficients, intercepts, error, notices, fitted)

    def require_room(self, support: int) -> None:
        if self.classes is not None:
            require_within(
                "max_matrix_cells",
                support * len(pairs(self.classes)),
                f"A ridge model of {support:,} rows for each pair of {self.classes} classes",
                "Set `approximate` to fewer landmarks, use `method` svm",
            )


class _System:
    """K + diag(ridge), among some rows of a sample."""

    def __init__(self, sample: Sample, rows: Indices, ridge: Floats, monitor: Monitor) -> None:
        building, self._monitor = monitor.split([1, 1])
        self._sample, self._rows, self._ridge = sample, rows, ridge
        self.matrix = Symmetric.of_kernel(sample, rows, "kernel ridge", building)
        self.matrix.add_to_diagonal(ridge)

    def solve(self, right: Floats) -> Floats:
        """The solution, by the cheapest method that works."""
        if (solution := self._iterate(right)) is not None:
            return solution
        with suppress(np.linalg.LinAlgError):
            factor = self.matrix.cholesky(np.float64, self._monitor)
            solution = factor.solve(right)
            return solution + factor.solve(right - self.matrix @ solution)
        work = 64 * len(right)
        *_, solution, singular = lapack.dsysv(self.matrix.full().T, right, work, overwrite_a=True)
        return np.asarray(lstsq(self.matrix.full(), right)[0] if singular else solution)

    def _iterate(self, right: Floats) -> Floats | None:
        """Conjugate gradients, while they promise to cost less than a float64 factorisation.

        A preconditioner of low rank suits a large α, and a float32 factorisation a smaller one.
        """
        steps = len(right) // (_ROWS_PER_STEP + 4 * right.shape[1])
        if steps < _FEWEST_STEPS:
            return None
        for build in (self._low_rank_inverse, self._float32_inverse):
            with suppress(np.linalg.LinAlgError), np.errstate(over="ignore", invalid="ignore"):
                solution = conjugate_gradients(
                    self.matrix.__matmul__, build(), right, _TOL, steps, self._monitor
                )
                if solution is not None:
                    return solution
        return None

    def _low_rank_inverse(self) -> Operator:
        """(FᵀF + D)⁻¹ by Woodbury's identity: F is a Nyström factor, and D mends the diagonal."""
        size, gram = len(self._rows), self._sample.gram()
        chosen = np.random.default_rng(0).choice(size, int(4 * size**0.5), replace=False)
        strip = gram.block(self._rows[chosen], gram.subset(self._rows))
        root = np.linalg.cholesky(strip[:, chosen] + np.diag(_JITTER * self._ridge[chosen]))
        factor = lapack.dtrtri(root, lower=True)[0] @ strip
        rest = np.maximum(self.matrix.diagonal() - column_dots(factor, factor), self._ridge)
        scales = rest[:, None] ** -0.5
        factor *= scales.T
        core = inverse_of(factor @ factor.T + np.eye(len(factor)))

        def precondition(vectors: Floats) -> Floats:
            scaled = scales * vectors
            return np.asarray(scales * (scaled - factor.T @ core(factor @ scaled)))

        return precondition

    def _float32_inverse(self) -> Operator:
        return self.matrix.cholesky(np.float32, self._monitor).solve
