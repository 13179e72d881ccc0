"""Scores of predictions against the truth. They are weighted by rows, and are always finite."""

import math
from collections.abc import Sequence

import numpy as np

from mercer.arrays import Floats, Indices, Mask
from mercer.card import Metrics
from mercer.options import MetricName

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def score_classes(
    truth: Indices,
    predicted: Indices,
    weights: Floats,
    classes: int,
    scores: Floats | None = None,
    probabilities: Floats | None = None,
) -> Metrics:
    """Metrics of class codes. `scores` and `probabilities` have a column for each class."""
    cells = truth * classes + predicted
    confusion = np.bincount(cells, weights, classes**2).reshape(classes, classes)
    right, actual = confusion.diagonal().tolist(), confusion.sum(axis=1).tolist()
    mentions = (confusion.sum(axis=0) + actual).tolist()
    present = [code for code in range(classes) if actual[code]]
    averaged = [1] if classes == 2 else range(classes)
    ranking = scores if probabilities is None else probabilities
    return Metrics(
        accuracy=sum(right) / sum(actual),
        balanced_accuracy=_mean([right[code] / actual[code] for code in present]),
        f1=_mean([2 * right[code] / mentions[code] for code in averaged if mentions[code]]),
        roc_auc=None if ranking is None else _roc_auc(truth, ranking, weights, present),
        log_loss=None if probabilities is None else _log_loss(truth, probabilities, weights),
        confusion_matrix=np.bincount(cells, None, classes**2).reshape(classes, classes).tolist(),
    )


def score_values(truth: Floats, predicted: Floats, weights: Floats) -> Metrics:
    """Metrics of regression. R² is left out where the truth does not vary."""
    shares = weights / weights.sum()
    errors = np.abs(predicted - truth)
    rmse = _root_mean_square(errors, shares)
    _, deviation = mean_and_deviation(truth, weights)
    r2 = 1 - (rmse / deviation) * (rmse / deviation) if deviation else math.nan
    return Metrics(rmse=rmse, mae=shares @ errors, r2=r2 if math.isfinite(r2) else None)


def score_outliers(outputs: Floats, weights: Floats) -> Metrics:
    return Metrics(outlier_fraction=weights @ (outputs < 0) / weights.sum())


def mean_and_deviation(values: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted mean and standard deviation. Equal values deviate by exactly 0."""
    shares = weights / weights.sum()
    shifted = values - values[0]
    shift = shares @ shifted
    return float(values[0] + shift), _root_mean_square(np.abs(shifted - shift), shares)


def average(folds: Sequence[Metrics]) -> Metrics:
    """Each score's mean over the folds that have it, and the sum of the confusion matrices."""
    combined = {}
    for name in Metrics.model_fields:
        if values := [value for fold in folds if (value := getattr(fold, name)) is not None]:
            combine = np.sum if name == "confusion_matrix" else np.mean
            combined[name] = combine(values, axis=0).tolist()
    return Metrics(**combined)


def as_loss(metric: MetricName, score: float) -> float:
    """The score as a distance from perfection, so that less is always better."""
    return score if metric in ("log_loss", "rmse", "mae") else 1 - score


def _mean(values: Sequence[float]) -> float | None:
    return math.fsum(values) / len(values) if values else None


def _root_mean_square(sizes: Floats, shares: Floats) -> float:
    # Dividing by the largest keeps the squares from overflowing or vanishing.
    largest = float(sizes.max())
    return largest and largest * math.sqrt(shares @ np.square(sizes / largest))


def _log_loss(truth: Indices, probabilities: Floats, weights: Floats) -> float:
    own = probabilities[np.arange(len(truth)), truth]
    return float(weights @ -np.log(np.maximum(own, _LEAST_PROBABILITY)) / weights.sum())


def _roc_auc(truth: Indices, ranking: Floats, weights: Floats, present: list[int]) -> float | None:
    if len(present) < 2:
        return None
    positives = [1] if ranking.shape[1] == 2 else present
    return _mean([_area(truth == code, ranking[:, code], weights) for code in positives])


def _area(positive: Mask, scores: Floats, weights: Floats) -> float:
    """The chance that a positive row outscores a negative one, with a tie as half."""
    _, level = np.unique(scores, return_inverse=True)
    positives = np.bincount(level, weights * positive)
    negatives = np.bincount(level, weights * ~positive)
    beaten = negatives.cumsum() - negatives / 2
    return float((positives / positives.sum()) @ (beaten / negatives.sum()))
