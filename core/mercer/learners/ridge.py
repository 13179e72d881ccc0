"""Kernel ridge regression, for numbers and for classes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import blas, lapack, lstsq

from mercer import threads
from mercer.arrays import Array, Floats, Indices
from mercer.learners.base import Fit, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.learners.dense import kernel_matrix
from mercer.learners.linear_systems import (
    Operator,
    cholesky_in_place,
    column_dots,
    conjugate_gradients,
    solve_factored,
    spread_product,
)
from mercer.learners.voting import pairs
from mercer.limits import require_within
from mercer.monitor import Monitor

_TOL = 1e-11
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
        system = _System(sample, rows, self.alpha / weights[rows])
        columns = self.columns(targets[rows])
        coefficients, violation = system.solve(columns, monitor)
        outputs = np.zeros((len(sample), columns.shape[1]))
        outputs[rows] = columns - system.ridge[:, None] * coefficients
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


@dataclass(frozen=True)
class _System:
    """K + diag(ridge), among some rows of a sample."""

    sample: Sample
    rows: Indices
    ridge: Floats

    def solve(self, right: Floats, monitor: Monitor) -> tuple[Floats, float]:
        """The solution by the cheapest method that works, and its largest residual."""
        building, solving = monitor.split([1, 2])
        matrix = self._matrix(building)
        solution = _iterate(matrix, right, solving)
        if solution is not None:
            return solution, _relative(spread_product(matrix, solution) - right, right)
        diagonal = matrix.diagonal().copy()
        try:
            solution = solve_factored(cholesky_in_place(matrix, solving), right)
        except np.linalg.LinAlgError:
            solution = _solve_indefinite(self._matrix(solving), right)
        # The factor took only the lower triangle.
        np.fill_diagonal(matrix, diagonal)
        return solution, _relative(blas.dsymm(1.0, matrix.T, solution, lower=True) - right, right)

    def _matrix(self, monitor: Monitor) -> Floats:
        matrix = kernel_matrix(self.sample, self.rows, "kernel ridge", monitor)
        matrix.flat[:: len(matrix) + 1] += self.ridge
        return matrix


def _iterate(matrix: Floats, right: Floats, monitor: Monitor) -> Floats | None:
    """Conjugate gradients, for as long as they promise to cost less than a float64 factorisation.

    A preconditioner of low rank suits a large α, and a float32 factorisation a smaller one.
    """
    steps = len(matrix) // (_ROWS_PER_STEP + 4 * right.shape[1])
    if steps < _FEWEST_STEPS:
        return None
    multiply = partial(spread_product, matrix)
    for build in (_low_rank_inverse, _float32_inverse):
        with suppress(np.linalg.LinAlgError), np.errstate(over="ignore", invalid="ignore"):
            precondition = build(matrix, monitor)
            solution = conjugate_gradients(multiply, precondition, right, _TOL, steps, monitor)
            if solution is not None:
                return solution
    return None


def _low_rank_inverse(matrix: Floats, monitor: Monitor) -> Operator:
    """(FFᵀ + D)⁻¹ by Woodbury's identity, for a Nyström factor F and the diagonal D it leaves."""
    size = len(matrix)
    chosen = np.random.default_rng(0).choice(size, int(4 * size**0.5), replace=False)
    strip = matrix[chosen]
    whitening, _ = lapack.dtrtri(np.linalg.cholesky(strip[:, chosen]), lower=True)
    factor = spread_product(strip.T, whitening.T)
    rest = matrix.diagonal() - column_dots(factor.T, factor.T)
    rest[chosen] = np.median(rest)
    scales = np.maximum(rest, _TOL * matrix.diagonal())[:, None] ** -0.5
    factor *= scales
    monitor.check()
    core = np.linalg.cholesky(factor.T @ factor + np.eye(len(chosen)))

    def precondition(vectors: Floats) -> Floats:
        scaled = scales * vectors
        return np.asarray(scales * (scaled - factor @ solve_factored(core, factor.T @ scaled)))

    return precondition


def _float32_inverse(matrix: Floats, monitor: Monitor) -> Operator:
    return partial(solve_factored, cholesky_in_place(matrix.astype(np.float32), monitor))


def _solve_indefinite(matrix: Floats, right: Floats) -> Floats:
    *_, solution, singular = lapack.dsysv(matrix.T, right, lwork=64 * len(matrix))
    return np.asarray(lstsq(matrix, right)[0] if singular else solution)


def _relative(residuals: Floats, right: Floats) -> float:
    return float(np.abs(residuals).max() / (np.abs(right).max() or 1))
