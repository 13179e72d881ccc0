"""The training run: tune, cross-validate, fit all the rows, calibrate, and write the card."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from mercer.card import Approximation, Card, CardMetrics, Metrics, Tuning
from mercer.kernels import Kernel, unread_notices
from mercer.learners.base import Fit, Sample
from mercer.model import Model
from mercer.monitor import Monitor
from mercer.options import TrainOptions, no_effect
from mercer.selection import metrics
from mercer.selection.calibration import Calibration, calibrate
from mercer.selection.candidates import Candidate, make_candidate
from mercer.selection.dataset import Dataset, Units
from mercer.selection.decisions import judge, predict_rows
from mercer.selection.folds import FOLDS
from mercer.selection.tuning import tune
from mercer.selection.validation import Folds, cross_validate
from mercer.training.advice import advise
from mercer.training.intake import gather

_SEARCH_COST = 30
"""About how many fits a search takes as long as, which only paces the progress that is shown."""


def train(X: Any, y: Any = None, **options: Any) -> Model:
    """Train a model on an array, a sparse matrix, a data frame, records or strings.

    The options are those of `TrainOptions`. `sample_weight` may also be an array.
    """
    is_column = isinstance(options.get("sample_weight"), str)
    sample_weight = None if is_column else options.pop("sample_weight", None)
    return fit_model(X, y, TrainOptions.parse(options), sample_weight=sample_weight)


def fit_model(
    X: Any,
    y: Any,
    options: TrainOptions,
    *,
    sample_weight: Any = None,
    monitor: Monitor | None = None,
) -> Model:
    """Train as `options` say. `monitor` hears of the progress, and may cancel."""
    started = time.perf_counter()
    monitor = (monitor or Monitor()).within(options.time_limit)
    dataset, notices = gather(X, y, sample_weight, options)
    selecting, fitting, calibrating = monitor.split(
        [_SEARCH_COST if options.tune else options.cv or 0, 1, 2 * options.probability]
    )
    candidate, held_out, tuning = _select(dataset, options, selecting)

    encoder, rows, encoding_notices = dataset.encoding(candidate.kernel)
    kernel = dataset.resolve(candidate.kernel, rows, dataset.weights)
    sample = Sample(kernel, rows, candidate.fits_on_sample(1 + FOLDS * options.probability))
    fit = _in_target_units(*candidate.fit(dataset, sample, dataset.weights, fitting))
    calibration = _calibrate(dataset, candidate, fit, options, calibrating)
    scores = CardMetrics(
        train=_training_metrics(dataset, fit, calibration),
        cv=held_out,
        cv_selected=True if tuning else None,
    )
    notices += [*encoder.notices, *encoding_notices, *unread_notices(kernel, rows)]
    notices += [*fit.notices, *advise(scores, calibration)]
    expansion = fit.expansion()
    card = Card(
        task=dataset.task,
        method=options.method,
        classes=dataset.labels or None,
        kernel=kernel.model_dump(mode="json", exclude_none=True),
        parameters=candidate.shown_parameters(),
        target=options.target,
        scale=encoder.scale,
        probability=options.probability,
        features=encoder.report,
        n_samples=int(np.count_nonzero(dataset.weights)),
        n_features=rows.width,
        n_support=len(fit.support),
        kkt_violation=fit.kkt_violation,
        train_seconds=time.perf_counter() - started,
        metrics=scores,
        approximate=Approximation(landmarks=len(fit.support)) if options.approximate else None,
        tuning=tuning,
        warnings=list(dict.fromkeys(notices)),
    )
    return Model(card, encoder, expansion, dataset.classes, calibration)


def _select(
    dataset: Dataset, options: TrainOptions, monitor: Monitor
) -> tuple[Candidate, Metrics | None, Tuning | None]:
    """The candidate to fit, with its held-out metrics and the search that found it, if any."""
    kernels = options.axes.get("kernel") or [options.kernel or dataset.default_kernel()]
    _require_scaling_to_apply(dataset, kernels)
    if not options.tune:
        candidate = make_candidate(dataset, options, kernels[0], {})
        if not options.cv:
            return candidate, None, None
        folds = Folds(dataset, options.cv, options.seed)
        return candidate, cross_validate(folds, candidate, options.probability, monitor), None
    folds = Folds(dataset, options.cv, options.seed)
    searching, validating = monitor.split([_SEARCH_COST, len(folds) * options.probability])
    winner, held_out, tuning = tune(folds, options, kernels[0], searching)
    if options.probability:
        held_out = cross_validate(folds, winner, True, validating)
    return winner, held_out, tuning


def _require_scaling_to_apply(dataset: Dataset, kernels: list[Kernel]) -> None:
    scales_target = dataset.task == "regression" and dataset.scale == "standard"
    if dataset.scale in (None, "none") or scales_target:
        return
    if not any(kernel.reads_vectors and kernel.tolerates_scaling for kernel in kernels):
        raise no_effect("scale", f"on the {kernels[0].type} kernel, which takes its input as it is")


def _in_target_units(fit: Fit, units: Units) -> Fit:
    if units == Units():
        return fit
    return replace(
        fit,
        coefficients=fit.coefficients * units.size,
        intercepts=fit.intercepts * units.size + units.origin,
        tolerance=fit.tolerance * units.size,
        fitted=None if fit.fitted is None else fit.fitted * units.size + units.origin,
    )


def _calibrate(
    dataset: Dataset, candidate: Candidate, fit: Fit, options: TrainOptions, monitor: Monitor
) -> Calibration | None:
    if not options.probability:
        return None
    return calibrate(
        candidate.learner,
        fit,
        dataset.targets,
        dataset.penalties(dataset.weights),
        dataset.labels,
        seed=options.seed,
        monitor=monitor,
        groups=dataset.groups,
    )


def _training_metrics(dataset: Dataset, fit: Fit, calibration: Calibration | None) -> Metrics:
    if dataset.task == "embedding":
        return Metrics()
    rows = dataset.weights.nonzero()[0]
    if fit.fitted is None or calibration is not None or dataset.task == "outlier":
        return judge(dataset, rows, predict_rows(dataset, fit.outputs, rows, Units(), calibration))
    scored = dataset.targets[rows], fit.fitted[rows], dataset.weights[rows]
    if dataset.classes is None:
        return metrics.score_values(*scored)
    return metrics.score_classes(*scored, len(dataset.classes))
