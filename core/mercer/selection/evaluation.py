"""How a model's decisions on new rows compare with their labels."""

import numpy as np

from mercer.arrays import Array, Floats, Mask
from mercer.card import Evaluation
from mercer.errors import InvalidInput, Notice
from mercer.limits import require_within
from mercer.options import Task
from mercer.selection import metrics
from mercer.selection.decisions import Decisions
from mercer.selection.targets import unlabelled_notice
from mercer.tables import Labels
from mercer.tables.spelling import listing

_OUTLIER_CLASSES = np.array([-1, 1])


def evaluate(
    task: Task,
    classes: Array | None,
    decisions: Decisions,
    labels: Labels | None,
    warnings: list[Notice],
) -> Evaluation:
    """The task's metrics over the labelled rows. Only outliers can be counted with no labels."""
    values = decisions.scores[:, 0]
    if labels is None:
        scored = metrics.score_outliers(values, np.ones(len(values)))
        return Evaluation(metrics=scored, classes=None, n_samples=len(values), warnings=warnings)
    labelled = ~labels.missing
    count = int(labelled.sum())
    if count == 0:
        raise InvalidInput("no_labels", "No row has a label to compare with. Label some.")
    if count < len(labelled):
        warnings = [*warnings, unlabelled_notice(labels.missing, "not scored")]
    if task == "regression":
        scored = metrics.score_values(labels.numbers()[labelled], values[labelled], np.ones(count))
        return Evaluation(metrics=scored, classes=None, n_samples=count, warnings=warnings)
    if classes is None:
        # The step below 0 makes a row on the boundary an inlier, as it is in prediction.
        sides = np.column_stack([np.nextafter(-values, -np.inf), values])
        classes, decisions = _OUTLIER_CLASSES, Decisions(sides, None)
    return _evaluate_classes(classes, decisions, labels, labelled, warnings)


def _evaluate_classes(
    classes: Array, decisions: Decisions, labels: Labels, labelled: Mask, warnings: list[Notice]
) -> Evaluation:
    """A label that the model lacks is a further class, which it always gets wrong."""
    codes, unknown = labels.match(classes)
    truth, known = codes[labelled], classes.tolist()
    if truth.min() >= len(known):
        raise InvalidInput(
            "unknown_class",
            f"None of the labels, such as {unknown[0]!r}, is a class of the model, such as "
            f"{known[0]!r}. Check `y` or `target`.",
        )
    if unknown:
        require_within("max_classes", len(unknown), "The labels that the model lacks")
        named = listing(unknown, 20)
        message = f"The model lacks these classes, so their rows count as errors: {named}."
        warnings = [*warnings, Notice(code="unknown_class", message=message)]

    def widen(columns: Floats | None) -> Floats | None:
        return None if columns is None else np.pad(columns[labelled], [(0, 0), (0, len(unknown))])

    scored = metrics.score_classes(
        truth,
        decisions.codes[labelled],
        np.ones(len(truth)),
        len(known) + len(unknown),
        *map(widen, decisions),
    )
    return Evaluation(
        metrics=scored, classes=known + unknown, n_samples=len(truth), warnings=warnings
    )
