"""The approximate form of each learner."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from mercer import threads
from mercer.arrays import Array, Floats, Indices, Precision
from mercer.errors import InvalidInput
from mercer.gram.vectors import as_dense
from mercer.kernels.vector import Linear
from mercer.learners.approximate import newton, squares
from mercer.learners.approximate.features import Features
from mercer.learners.approximate.landmarks import Landmarks, draw
from mercer.learners.approximate.loss import Loss
from mercer.learners.base import Fit, Learner, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.learners.linear_systems import ratios
from mercer.learners.pca import KernelPCA, orientation
from mercer.learners.ridge import Ridge
from mercer.learners.svm import Classifier, Regressor
from mercer.learners.voting import pairs
from mercer.limits import require_within
from mercer.monitor import Monitor
from mercer.rows import Rows

DEFAULT_LANDMARKS = 1000
"""The same for any number of rows, so that time grows only in proportion to them."""

_LEAST_PER_PAIR = 300
_SQUARES_HELD = 10
"""About how many float64 matrices of landmarks × landmarks a fit holds at once."""


@dataclass(frozen=True)
class Approximate:
    """`learner`, with its functions confined to the span of randomly drawn landmarks."""

    learner: Learner
    landmarks: int | None = None
    seed: int = 0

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
        count = min(self.landmarks or DEFAULT_LANDMARKS, int(np.count_nonzero(weights)))
        require_within(
            "max_memory_bytes",
            8 * _SQUARES_HELD * count**2,
            f"A fit with {count:,} landmarks",
            "Lower `approximate`",
        )
        random = np.random.default_rng(self.seed)
        candidates = draw(self._chances(targets, weights), count, random)
        rows = random.permutation(np.flatnonzero(weights))
        job = _Job(sample, rows, weights[rows], candidates, monitor)
        if isinstance(self.learner, Ridge):
            return _ridge(self.learner, job, targets)
        vectors, anchor = sample.rows.vectors, candidates[0]
        if isinstance(sample.kernel, Linear) and isinstance(vectors, np.ndarray) and count > 1:
            # An intercept absorbs any shift of the rows, and from a landmark no offset cancels.
            shifted = replace(job, sample=Sample(sample.kernel, Rows(vectors - vectors[anchor])))
            return _shifted_back(self._fit_with_intercept(shifted, targets), sample, anchor)
        fit = self._fit_with_intercept(job, targets)
        return replace(fit, notices=fit.notices + indefinite_notices(sample))

    def _chances(self, targets: Array, weights: Floats) -> Floats:
        """Rows count by weight, but a rare class gets more than its share of the landmarks."""
        if isinstance(self.learner, Classifier | Ridge) and self.learner.classes:
            return ratios(weights, np.sqrt(np.bincount(targets, weights))[targets])
        return weights

    def _fit_with_intercept(self, job: _Job, targets: Array) -> Fit:
        match self.learner:
            case KernelPCA():
                return _embed(self.learner, job)
            case Classifier(nu=None) if math.isfinite(self.learner.C):
                return _classify(self.learner, job, targets)
            case Regressor(nu=None) if math.isfinite(self.learner.C):
                return _regress(self.learner, job, targets)
        raise InvalidInput(
            "invalid_option",
            "`approximate` needs a finite `C`, and does not work with `nu` or the task `outlier`. "
            "Leave it out, or change those options.",
        )


@dataclass(frozen=True)
class _Job:
    """The `rows` that take part, shuffled, with their weights and the candidate landmarks."""

    sample: Sample
    rows: Indices
    weights: Floats
    candidates: Indices
    monitor: Monitor

    @cached_property
    def landmarks(self) -> Landmarks:
        self.monitor.check()
        return Landmarks.among(self.sample, self.candidates)

    def features(self, precision: Precision) -> Features:
        return Features(self.sample, self.landmarks, self.rows, precision, self.monitor)

    def unshuffled(self, values: Floats) -> Floats:
        """Values for the `rows`, placed among those of the sample."""
        placed = np.zeros((len(self.sample), *values.shape[1:]))
        placed[self.rows] = values
        return placed


def _ridge(learner: Ridge, job: _Job, targets: Array) -> Fit:
    learner.require_room(len(job.candidates))
    columns = learner.columns(targets[job.rows])
    directions, outputs, error = squares.ridge(
        job.features, columns, job.weights, learner.alpha, job.monitor
    )
    support, coefficients = job.landmarks.indices, job.landmarks.coefficients(directions)
    return learner.fit_from(job.sample, support, coefficients, job.unshuffled(outputs), error)


def _embed(learner: KernelPCA, job: _Job) -> Fit:
    learner.require_enough(len(job.candidates), "landmarks")
    landmarks = job.landmarks
    features = job.features(np.float32)
    variances, axes, mean = squares.principal_axes(
        features, job.weights, learner.components, job.monitor
    )
    axes = axes[:, : learner.count_real(variances, landmarks.magnitude)]
    if axes.size:
        axes = axes * orientation(features.outputs(axes) - mean @ axes)
    fit = Fit(job.sample, landmarks.indices, landmarks.coefficients(axes), -mean @ axes)
    return learner.padded(fit)


def _regress(learner: Regressor, job: _Job, targets: Array) -> Fit:
    """Solved in units of the targets' standard deviation, about their mean."""
    values = targets[job.rows]
    mean = np.average(values, weights=job.weights)
    unit = math.sqrt(np.average((values - mean) ** 2, weights=job.weights)) or 1.0
    loss = Loss.tube((values - mean) / unit, learner.C / unit * job.weights, learner.epsilon / unit)
    fit = _minimise(job, loss, learner.tol)
    assert fit.fitted is not None
    return replace(
        fit,
        coefficients=unit * fit.coefficients,
        intercepts=unit * fit.intercepts + mean,
        fitted=unit * fit.fitted + mean,
        tolerance=unit * fit.tolerance,
    )


def _classify(learner: Classifier, job: _Job, codes: Array) -> Fit:
    """One fit for each pair of classes, on the rows and, mostly, the landmarks of those two."""
    row_codes, candidate_codes = codes[job.rows], codes[job.candidates]
    places = [np.flatnonzero(row_codes == code) for code in range(learner.classes)]

    def separate(task: tuple[Indices, Monitor]) -> Fit:
        (first, second), monitor = task
        if not (len(places[first]) and len(places[second])):
            lead = np.sign([len(places[second]) - len(places[first])]).astype(np.float64)
            return Fit(job.sample, np.empty(0, np.intp), np.empty((0, 1)), lead)
        chosen = np.sort(np.concatenate([places[first], places[second]]), kind="stable")
        is_foreign = (candidate_codes != first) & (candidate_codes != second)
        count = max(_LEAST_PER_PAIR, np.count_nonzero(~is_foreign))
        candidates = job.candidates[np.argsort(is_foreign, kind="stable")[:count]]
        pair = _Job(job.sample, job.rows[chosen], job.weights[chosen], candidates, monitor)
        signs = np.where(row_codes[chosen] == second, 1.0, -1.0)
        fit = _minimise(pair, Loss.hinge(signs, learner.C * pair.weights), learner.tol)
        return fit if learner.classes == 2 else replace(fit, fitted=None)

    sizes = [len(places[first]) + len(places[second]) for first, second in pairs(learner.classes)]
    tasks = list(zip(pairs(learner.classes), job.monitor.split(sizes), strict=True))
    fits = threads.spread(separate, tasks)
    if fits[0].fitted is not None:
        return replace(fits[0], fitted=(fits[0].fitted > 0).astype(np.intp))
    return _side_by_side(fits)


def _minimise(job: _Job, loss: Loss, tol: float) -> Fit:
    found = newton.minimise(job.features, loss, tol, job.monitor)
    return Fit(
        job.sample,
        job.landmarks.indices,
        job.landmarks.coefficients(found.direction)[:, None],
        np.array([found.intercept]),
        found.violation,
        fitted=job.unshuffled(found.outputs),
        tolerance=tol,
    )


def _side_by_side(fits: list[Fit]) -> Fit:
    """Fits of one output each, as one fit."""
    support, places = np.unique(np.concatenate([fit.support for fit in fits]), return_inverse=True)
    values = np.concatenate([fit.coefficients[:, 0] for fit in fits])
    starts = np.cumsum([0, *(len(fit.support) for fit in fits)])
    return Fit(
        fits[0].sample,
        support,
        csc_array((values, places, starts), shape=(len(support), len(fits))).tocsr(),
        np.concatenate([fit.intercepts for fit in fits]),
        max(fit.kkt_violation for fit in fits),
        tolerance=max(fit.tolerance for fit in fits),
    )


def _shifted_back(fit: Fit, sample: Sample, anchor: int) -> Fit:
    """Σⱼ αⱼ⟨zⱼ − a, x − a⟩ + b as an expansion over the rows zⱼ and a of `sample`."""
    dense = as_dense(fit.coefficients)
    normals = fit.sample.rows.vectors[fit.support].T @ dense
    return replace(
        fit,
        sample=sample,
        support=np.append(fit.support, anchor),
        coefficients=np.vstack([dense, -dense.sum(axis=0)]),
        intercepts=fit.intercepts - sample.rows.vectors[anchor] @ normals,
    )
