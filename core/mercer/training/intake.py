"""Sorting what was sent into features, targets, weights and groups, and checking them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mercer.arrays import Array, Floats, Mask
from mercer.errors import InvalidInput, Notice
from mercer.options import Task, TrainOptions, no_effect
from mercer.selection.calibration import require_rows
from mercer.selection.dataset import Dataset
from mercer.selection.targets import find_labels, unlabelled_notice
from mercer.tables import Labels, Table, as_column, as_table, as_weights
from mercer.tables.spelling import listing

_LARGEST_WEIGHT = 1e100
_LARGEST_TARGET = 1e300


def gather(
    X: Any, y: Any, sample_weight: Any, options: TrainOptions
) -> tuple[Dataset, list[Notice]]:
    """The dataset, and what is worth saying about the rows that it leaves out."""
    table = as_table(X)
    labels = _labels(table, y, options)
    task: Task = options.task or (labels.infer_task() if labels else "outlier")
    options.check_for(task)
    dataset = Dataset(
        task,
        _features(table, options),
        targets=np.zeros(len(table)),
        weights=_weights(table, sample_weight, options),
        scale=options.scale,
        groups=None if options.groups is None else table.column(options.groups, "groups").groups(),
    )
    notices = list(y.notices) if isinstance(y, Table) else []
    if labels is None:
        return dataset, notices
    if labels.missing.any():
        dataset = _leave_out(dataset, labels.missing)
        notices.append(unlabelled_notice(labels.missing, _fate_of_unlabelled(options)))
    if task == "regression":
        return _with_values(dataset, labels), notices
    return _with_classes(dataset, labels, options, notices), notices


def _labels(table: Table, y: Any, options: TrainOptions) -> Labels | None:
    if options.task not in ("outlier", "embedding"):
        return find_labels(table, y, options.target, required=True)
    if y is not None:
        raise no_effect("y", f"on the task `{options.task}`, which has no labels")
    if options.target is not None:
        raise InvalidInput(
            "no_effect",
            f"`target` has no effect on the task `{options.task}`, which has no labels. "
            "To leave the column out, name it in `ignore`.",
        )
    return None


def _weights(table: Table, sample_weight: Any, options: TrainOptions) -> Floats:
    if options.sample_weight is not None:
        if sample_weight is not None:
            raise InvalidInput("invalid_option", "Give `sample_weight` as a column or as a list.")
        sample_weight = table.column(options.sample_weight, "sample_weight")
    if sample_weight is None:
        return np.ones(len(table))
    weights = as_weights(sample_weight, len(table))
    _require_summable(weights, "`sample_weight`", _LARGEST_WEIGHT)
    return weights


def _require_summable(values: Floats, subject: str, allowed: float) -> None:
    if (largest := np.abs(values).max()) > allowed:
        raise InvalidInput(
            "overflow",
            f"{subject} reaches {largest:g}, and sums of values past {allowed:g} overflow. "
            "Send it in larger units.",
        )


def _features(table: Table, options: TrainOptions) -> Table:
    """The columns that are asked for, and that have no other role."""
    roles = {
        table.find(name, role): role
        for role in ("target", "sample_weight", "groups")
        if (name := getattr(options, role)) is not None
    }
    roles |= {table.find(name, "ignore"): "ignore" for name in options.ignore or ()}
    if options.features is None:
        return table.drop([table.names[position] for position in roles], "X") if roles else table
    for name in options.features:
        if (role := roles.get(table.find(name, "features"))) in ("target", "ignore"):
            raise InvalidInput(
                "invalid_option",
                f"Column {name!r} is named in both `features` and `{role}`. Remove it from one.",
            )
    return table.select(options.features, "features")


def _leave_out(dataset: Dataset, missing: Mask) -> Dataset:
    weights = np.where(missing, 0.0, dataset.weights)
    if not weights.any():
        raise InvalidInput("no_labels", "No row has both a label and a weight above 0. Label some.")
    return replace(dataset, weights=weights, unlabelled=missing & (dataset.weights > 0))


def _fate_of_unlabelled(options: TrainOptions) -> str:
    if options.kernel is not None and options.kernel.learns_from_unlabelled:
        return "used only to learn the kernel"
    return "left out of the fit"


def _with_values(dataset: Dataset, labels: Labels) -> Dataset:
    dataset = replace(dataset, targets=labels.numbers())
    values = dataset.targets[dataset.weights > 0]
    _require_summable(values, "The target", _LARGEST_TARGET)
    if values.min() == values.max():
        raise InvalidInput(
            "constant_target",
            f"Every target is {values[0]:g}, so there is nothing to learn. Send rows that differ.",
        )
    return dataset


def _with_classes(
    dataset: Dataset, labels: Labels, options: TrainOptions, notices: list[Notice]
) -> Dataset:
    """A class whose rows all have weight 0 is no class of the model, as if they were not sent."""
    labels, respellings = labels.respelt()
    notices += respellings
    classes, codes = labels.classes, np.maximum(labels.codes, 0)
    class_weight = options.class_weight
    factors = _factors(class_weight, classes) if isinstance(class_weight, dict) else class_weight
    weighted = np.bincount(codes, dataset.weights, len(classes)) > 0
    if not weighted.all():
        dropped = listing(classes[~weighted].tolist(), 20)
        message = f"All the rows of {dropped} have weight 0, so none is predicted."
        notices.append(Notice(code="class_without_weight", message=message))
        classes, codes = classes[weighted], np.maximum(weighted.cumsum() - 1, 0)[codes]
        factors = factors[weighted] if isinstance(factors, np.ndarray) else factors
    if len(classes) < 2:
        raise InvalidInput(
            "one_class",
            f"Every row is of class {listing(classes.tolist())}, and classification needs two. "
            "Send rows of another class, or set `task` to `outlier`.",
        )
    if options.probability:
        require_rows(codes, dataset.weights, classes.tolist())
    return replace(dataset, targets=codes, classes=classes, class_weight=factors)


def _factors(class_weight: Mapping[str, float], classes: Array) -> Floats:
    """The keys are text, as in JSON, so they are matched to the classes as labels in a file are."""
    factors = np.ones(len(classes))
    if not class_weight:
        return factors
    codes, _ = Labels(as_column(list(class_weight), "class_weight")).match(classes)
    for code, (name, weight) in zip(codes, class_weight.items(), strict=True):
        if not 0 <= code < len(classes):
            raise InvalidInput(
                "unknown_class",
                f"`class_weight` names {name!r}, which is not a class. "
                f"Use {listing(classes.tolist(), 20)}.",
            )
        factors[code] = weight
    _require_summable(factors, "`class_weight`", _LARGEST_WEIGHT)
    return factors
