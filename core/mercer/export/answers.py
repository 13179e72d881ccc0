"""A model's whole graph: from its columns to the fields of a prediction."""

import numpy as np

from mercer.arrays import Array
from mercer.export import kernels
from mercer.export.columns import ROWS, encode, unused_prefix
from mercer.export.graph import BOOL, DOUBLE, INT64, STRING, Graph, Tensor
from mercer.learners.voting import pairs
from mercer.model import Model
from mercer.selection.calibration import Calibration

_LEAST_DOUBT = 1e-12
_LABEL_TYPES = {"b": (BOOL, np.bool_), "i": (INT64, np.int64), "f": (DOUBLE, np.float64)}


def build(model: Model) -> bytes:
    kernels.require_exportable(model.kernel)
    card, graph = model.card, Graph(unused_prefix(model.encoder))
    one_vs_one = card.method == "svm" and card.approximate is None
    rival_classes = len(card.classes or ()) if one_vs_one else 0
    outputs = kernels.outputs(model.expansion, encode(graph, model.encoder), rival_classes)
    if model.classes is not None:
        _classify(outputs, model.classes, model.calibration)
    elif card.task == "embedding":
        graph.output("predictions", outputs, DOUBLE, [ROWS, len(model.expansion.intercepts)])
    elif card.task == "regression":
        graph.output("predictions", outputs.take(0), DOUBLE, [ROWS])
    else:
        scores = outputs.take(0)
        verdicts = scores.op("GreaterOrEqual", 0.0).op("Where", 1, -1)
        graph.output("predictions", verdicts, INT64, [ROWS])
        graph.output("scores", scores, DOUBLE, [ROWS])
    return graph.serialise({"card": card.model_dump_json()})


def _classify(outputs: Tensor, classes: Array, calibration: Calibration | None) -> None:
    graph, count = outputs.graph, len(classes)
    wins = _against_each(outputs.op("Greater", 0.0).as_double(), count, 1.0).sum(2)
    margins = _against_each(outputs, count, 0.0).sum(2)
    scores = wins + margins / ((margins.op("Abs") + 1.0) * 3.0)
    ranking = scores if calibration is None else _probabilities(outputs, calibration)
    kind, precision = _LABEL_TYPES.get(classes.dtype.kind.replace("u", "i"), (STRING, str))
    codes = ranking.op("ArgMax", axis=1, keepdims=0)
    graph.output("predictions", graph.op("Gather", classes.astype(precision), codes), kind, [ROWS])
    if count == 2:
        graph.output("scores", outputs.take(0), DOUBLE, [ROWS])
    else:
        graph.output("scores", scores, DOUBLE, [ROWS, count])
    if calibration is not None:
        graph.output("probabilities", ranking, DOUBLE, [ROWS, count])


def _against_each(values: Tensor, classes: int, total: float) -> Tensor:
    """Rows × class × rival. A pair's second class gets its value, and the first `total` less it."""
    first, second = pairs(classes).T
    table = np.full((classes, classes), 2 * len(first))
    table[second, first] = np.arange(len(first))
    table[first, second] = len(first) + np.arange(len(first))
    both = values.graph.concatenate([values, values.graph.op("Sub", total, values)])
    return both.op("Pad", [0, 0, 0, 1]).take(table)


def _probabilities(outputs: Tensor, calibration: Calibration) -> Tensor:
    """The pairs' sigmoids, coupled as `Calibration` couples them."""
    classes = calibration.classes
    second_wins = (outputs * calibration.slopes + calibration.offsets).op("Sigmoid")
    if classes == 2:
        return _against_each(second_wins, classes, 1.0).sum(2)
    wins = _against_each(second_wins.op("Clip", _LEAST_DOUBT, 1 - _LEAST_DOUBT), classes, 1.0)
    losses = wins.op("Transpose", perm=[0, 2, 1])
    system = (losses * losses).sum(2, keep=True) * np.eye(classes) - wins * losses + 1.0
    unscaled = _solve_for_ones(system, classes).op("Max", 0.0)
    return unscaled / unscaled.sum(1, keep=True)


def _solve_for_ones(systems: Tensor, size: int) -> Tensor:
    """Gauss-Jordan, as ONNX has no solver. Positive definite systems need no pivoting."""
    augmented = systems.op("Pad", [0, 0, 0, 0, 0, 1], 1.0)
    for pivot in range(size):
        row = augmented.take([pivot])
        factors = augmented.take([pivot], axis=2) - np.eye(size, 1, -pivot)
        augmented = augmented - factors * (row / row.take([pivot], axis=2))
    return augmented.take(size, axis=2)
