"""The approximate form of each learner."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mercer import threads
from mercer.arrays import Array, Floats, Indices
from mercer.gram.linear import normals
from mercer.gram.vectors import as_dense
from mercer.kernels.vector import Linear
from mercer.learners.approximate import choice, squares
from mercer.learners.approximate.job import Job
from mercer.learners.approximate.machines import classify, regress
from mercer.learners.base import Fit, Learner, Sample
from mercer.learners.definiteness import indefinite_notices
from mercer.learners.linear_systems import ratios
from mercer.learners.pca import KernelPCA, orientation
from mercer.learners.ridge import Ridge
from mercer.learners.svm import Classifier, Regressor
from mercer.limits import require_within
from mercer.monitor import Monitor
from mercer.rows import Rows

DEFAULT_LANDMARKS = 1000
"""The same for any number of rows, so that time grows only in proportion to them."""

_SQUARES_HELD = 10
"""About how many float64 matrices of landmarks × landmarks a fit holds at once."""


@dataclass(frozen=True)
class Approximate:
    """`learner`, with its functions confined to the span of a few rows, the landmarks.

    It is ridge, kernel PCA, or a classifier or regressor with a finite C and no ν.
    """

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
        candidates = self._choose(sample, targets, weights, count, random, monitor)
        rows = random.permutation(np.flatnonzero(weights))
        job = Job(sample, rows, weights[rows], candidates, monitor)
        if isinstance(self.learner, Ridge):
            return _ridge(self.learner, job, targets)
        vectors, anchor = sample.rows.vectors, candidates[0]
        if isinstance(sample.kernel, Linear) and isinstance(vectors, np.ndarray) and count > 1:
            # An intercept absorbs any shift of the rows, and from a landmark no offset cancels.
            shifted = replace(job, sample=Sample(sample.kernel, Rows(vectors - vectors[anchor])))
            return _shifted_back(self._fit_with_intercept(shifted, targets), sample, anchor)
        fit = self._fit_with_intercept(job, targets)
        return replace(fit, notices=fit.notices + indefinite_notices(sample))

    def _choose(
        self,
        sample: Sample,
        targets: Array,
        weights: Floats,
        count: int,
        random: np.random.Generator,
        monitor: Monitor,
    ) -> Indices:
        if isinstance(self.learner, KernelPCA):
            return choice.draw(weights, count, random)
        classes = self.learner.classes if isinstance(self.learner, Classifier | Ridge) else None
        if classes:  # Rows count by weight, but a rare class gets more than its share.
            weights = ratios(weights, np.sqrt(np.bincount(targets, weights))[targets])
        pilot = choice.draw(weights, choice.pilot_size(count), random)
        columns = Ridge(classes=classes).columns(targets[pilot])
        return choice.most_useful(sample, pilot, columns, count, monitor)

    def _fit_with_intercept(self, job: Job, targets: Array) -> Fit:
        if isinstance(self.learner, Classifier):
            return classify(self.learner, job, targets)
        if isinstance(self.learner, Regressor):
            return regress(self.learner, job, targets)
        assert isinstance(self.learner, KernelPCA)
        return _embed(self.learner, job)


def _ridge(learner: Ridge, job: Job, targets: Array) -> Fit:
    learner.require_room(len(job.candidates))
    columns = learner.columns(targets[job.rows])
    directions, outputs, error = squares.ridge(
        job.features, job.landmarks.precision, columns, job.weights, learner.alpha, job.monitor
    )
    support, coefficients = job.landmarks.indices, job.landmarks.coefficients(directions)
    return learner.fit_from(job.sample, support, coefficients, job.unshuffled(outputs), error)


def _embed(learner: KernelPCA, job: Job) -> Fit:
    learner.require_enough(len(job.candidates), "landmarks")
    landmarks = job.landmarks
    features = job.features(landmarks.precision)
    variances, axes, mean = squares.principal_axes(
        features, job.weights, learner.components, job.monitor
    )
    axes = axes[:, : learner.count_real(variances, landmarks.magnitude)]
    if axes.size:
        axes = axes * orientation(features.outputs(axes) - mean @ axes)
    fit = Fit(job.sample, landmarks.indices, landmarks.coefficients(axes), -mean @ axes)
    return learner.padded(fit)


def _shifted_back(fit: Fit, sample: Sample, anchor: int) -> Fit:
    """Σⱼ αⱼ⟨zⱼ − a, x − a⟩ + b as an expansion over the rows zⱼ and a of `sample`."""
    dense = as_dense(fit.coefficients)
    support, coefficients = np.append(fit.support, anchor), np.vstack([dense, -dense.sum(axis=0)])
    # The weight vectors are summed as predictions sum them, so that their round-off cancels.
    vectors = sample.rows.vectors
    intercepts = fit.intercepts - vectors[anchor] @ normals(vectors[support], coefficients)
    return replace(
        fit, sample=sample, support=support, coefficients=coefficients, intercepts=intercepts
    )
