"""Support vector classification and regression over landmarks."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array

from mercer import threads
from mercer.arrays import Array, Indices
from mercer.learners.approximate import dual, newton
from mercer.learners.approximate.job import Job
from mercer.learners.approximate.loss import Loss
from mercer.learners.base import Fit
from mercer.learners.duals import OUTPUT_SHARE
from mercer.learners.svm import Classifier, Regressor
from mercer.learners.voting import pairs
from mercer.monitor import Monitor
from mercer.solver import Stalled

_LEAST_PER_PAIR = 300


def regress(learner: Regressor, job: Job, targets: Array) -> Fit:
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


def classify(learner: Classifier, job: Job, codes: Array) -> Fit:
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
        pair = Job(job.sample, job.rows[chosen], job.weights[chosen], candidates, monitor)
        signs = np.where(row_codes[chosen] == second, 1.0, -1.0)
        fit = _minimise(pair, Loss.hinge(signs, learner.C * pair.weights), learner.tol)
        return fit if learner.classes == 2 else replace(fit, fitted=None)

    sizes = [len(places[first]) + len(places[second]) for first, second in pairs(learner.classes)]
    tasks = list(zip(pairs(learner.classes), job.monitor.split(sizes), strict=True))
    fits = threads.spread(separate, tasks)
    if fits[0].fitted is not None:
        return replace(fits[0], fitted=(fits[0].fitted > 0).astype(np.intp))
    return _side_by_side(fits)


def _minimise(job: Job, loss: Loss, tol: float) -> Fit:
    found = None
    if len(loss) <= dual.MOST_ROWS:
        with suppress(Stalled):  # Where the dual is lost in round-off, the primal often is not.
            found = dual.minimise(job.features(np.float64), loss, tol, job.monitor)
    found = found or newton.minimise(job.features, loss, tol, job.monitor)
    return Fit(
        job.sample,
        job.landmarks.indices,
        job.landmarks.coefficients(found.direction)[:, None],
        np.array([found.intercept]),
        found.violation,
        fitted=job.unshuffled(found.outputs),
        tolerance=OUTPUT_SHARE * tol,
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
