"""From a fit's outputs to classes, and from those to metrics."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mercer.arrays import Floats, Indices
from mercer.card import Metrics
from mercer.gram.base import tiles
from mercer.learners.voting import class_scores
from mercer.selection import metrics
from mercer.selection.calibration import Calibration
from mercer.selection.dataset import Dataset, Units

_BATCH_CELLS = 2**23
_SIDES = np.array([-1.0, 1.0])


class Decisions(NamedTuple):
    """For each row, a score for each class and, if calibrated, a probability."""

    scores: Floats
    probabilities: Floats | None

    @property
    def codes(self) -> Indices:
        """The most probable class, or else the one with the best score."""
        ranking = self.scores if self.probabilities is None else self.probabilities
        return np.asarray(ranking.argmax(axis=1))

    @property
    def shown_scores(self) -> Floats:
        """For two classes, just the decision value, which is positive for the second."""
        return np.ascontiguousarray(self.scores[:, 1] if self.scores.shape[1] == 2 else self.scores)


def decide(
    outputs_of: Callable[[slice], Floats], rows: int, classes: int, calibration: Calibration | None
) -> Decisions:
    """Decide in batches, because the outputs of a row grow with the square of the classes."""
    height = max(1, _BATCH_CELLS // classes**2)
    if rows <= height:
        return _decide(outputs_of(slice(None)), classes, calibration)
    return join([_decide(outputs_of(batch), classes, calibration) for batch in tiles(rows, height)])


def join(parts: Sequence[Decisions]) -> Decisions:
    scores, probabilities = zip(*parts, strict=True)
    joined = None if probabilities[0] is None else np.concatenate(probabilities)
    return Decisions(np.concatenate(scores), joined)


def _decide(outputs: Floats, classes: int, calibration: Calibration | None) -> Decisions:
    probabilities = None if calibration is None else calibration.probabilities(outputs)
    scores = outputs * _SIDES if classes == 2 else class_scores(outputs, classes)
    return Decisions(scores, probabilities)


def predict_rows(
    dataset: Dataset,
    outputs_of: Callable[[Indices], Floats],
    rows: Indices,
    units: Units,
    calibration: Calibration | None = None,
) -> Decisions:
    """A fit's verdict on some of the dataset's rows. Without classes, its scores are its values."""
    if dataset.classes is None:
        return Decisions(outputs_of(rows) * units.size + units.origin, None)
    classes = len(dataset.classes)
    return decide(lambda batch: outputs_of(rows[batch]), len(rows), classes, calibration)


def judge(dataset: Dataset, rows: Indices, decisions: Decisions) -> Metrics:
    """The task's metrics for `decisions` on the dataset's `rows`."""
    truth, weights = dataset.targets[rows], dataset.weights[rows]
    if dataset.classes is not None:
        classes = len(dataset.classes)
        return metrics.score_classes(truth, decisions.codes, weights, classes, *decisions)
    if dataset.task == "regression":
        return metrics.score_values(truth, decisions.scores[:, 0], weights)
    return metrics.score_outliers(decisions.scores[:, 0], weights)
