"""A trained model: its encoder, its kernel expansion, and its card."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from mercer.arrays import Array, Floats, PlainData
from mercer.card import Card, Evaluation, Label, Support
from mercer.errors import InvalidInput, Notice
from mercer.kernels import Kernel
from mercer.learners.expansion import Expansion
from mercer.learners.voting import pairs
from mercer.limits import require_within
from mercer.options import no_effect
from mercer.persistence import File, read_model, write_model
from mercer.rows import Rows
from mercer.selection.calibration import Calibration
from mercer.selection.decisions import Decisions, decide
from mercer.selection.evaluation import evaluate
from mercer.selection.targets import find_labels
from mercer.tables import Encoder, as_table

_BYTES_PER_LISTED_NUMBER = 48


@dataclass(frozen=True, slots=True)
class Prediction:
    """One entry of each array for each row. `probabilities` are in the order of `classes`."""

    predictions: Array
    warnings: list[Notice]
    classes: list[Label] | None = None
    probabilities: Floats | None = None
    scores: Floats | None = None
    kept: dict[str, list[Any]] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `mercer.train` or `mercer.load`. It never changes, so threads can share it."""

    card: Card
    encoder: Encoder
    expansion: Expansion
    classes: Array | None = None
    calibration: Calibration | None = None

    def __repr__(self) -> str:
        return (
            f"<Model: {self.card.task}, {self.kernel.type} kernel, {self.card.n_support} support>"
        )

    def __reduce__(self) -> tuple[Any, tuple[PlainData]]:
        return Model.from_data, (self.to_data(),)

    @property
    def kernel(self) -> Kernel:
        return self.expansion.kernel

    @cached_property
    def nbytes(self) -> int:
        """About how much memory the model takes in use: its data, and as much again prepared."""
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self.to_data(), protocol=5, buffer_callback=arrays.append)
        return 2 * (len(rest) + sum(array.raw().nbytes for array in arrays))

    def encode(self, X: Any) -> Rows:
        """The rows as the model's kernel sees them."""
        return self.encoder.encode(as_table(X))[0]

    def predict(self, X: Any) -> Array:
        """For each row a label, a value, 1 or −1 for an inlier or an outlier, or coordinates."""
        return self.answer(X).predictions

    def answer(self, X: Any, *, scores: bool = False, keep: Sequence[str] = ()) -> Prediction:
        """The predictions, with probabilities, warnings, and the `scores` and columns asked for."""
        table = self.encoder.align(as_table(X))
        kept = {name: table.column(name, "keep").tolist() for name in keep} if keep else None
        rows, warnings = self.encoder.encode(table)
        if self.classes is not None:
            decisions = self._decide(rows, len(self.classes))
            listed = self.calibration is not None or scores
            return Prediction(
                self.classes[decisions.codes],
                warnings,
                self.card.classes if listed else None,
                decisions.probabilities,
                decisions.shown_scores if scores else None,
                kept,
            )
        if scores and self.card.task != "outlier":
            raise no_effect("scores", f"on {self.card.task}, whose predictions are its scores")
        outputs = self.expansion(rows)
        if self.card.task == "embedding":
            return Prediction(outputs, warnings, kept=kept)
        values = outputs[:, 0]
        if self.card.task == "regression":
            return Prediction(values, warnings, kept=kept)
        verdicts = np.where(values >= 0, 1, -1)
        return Prediction(verdicts, warnings, scores=values if scores else None, kept=kept)

    def evaluate(self, X: Any, y: Any = None, target: str | None = None) -> Evaluation:
        """The task's metrics. The labels are `y`, the column `target`, or the one trained on."""
        if self.card.task == "embedding":
            raise InvalidInput("no_metrics", "An embedding has no metrics. Use it to predict.")
        table = self.encoder.align(as_table(X))
        if y is None and target is None and table.labels is None:
            target = self.card.target
        labels = find_labels(table, y, target, required=self.card.task != "outlier")
        if target is not None and not table.named:
            table = table.drop([target], "target")
        rows, warnings = self.encoder.encode(table)
        if self.classes is None:
            decisions = Decisions(self.expansion(rows), None)
        else:
            decisions = self._decide(rows, len(self.classes))
        return evaluate(self.card.task, self.classes, decisions, labels, warnings)

    def support(self) -> Support:
        """The support vectors' positions in the training rows, and their coefficients."""
        coefficients = self.expansion.coefficients
        size = _BYTES_PER_LISTED_NUMBER * coefficients.shape[0] * coefficients.shape[1]
        require_within("max_memory_bytes", size, "The list of coefficients", "Export the model")
        labels = self.card.classes
        return Support(
            indices=self.expansion.indices.tolist(),
            dual_coefficients=csr_array(coefficients).T.toarray().tolist(),
            intercepts=self.expansion.intercepts.tolist(),
            pairs=labels and [(labels[i], labels[j]) for i, j in pairs(len(labels)).tolist()],
        )

    def save(self, file: File) -> None:
        """Write the whole model as one joblib file, which `mercer.load` opens."""
        write_model(self.to_data(), file)

    def to_data(self) -> PlainData:
        return {
            "card": self.card.model_dump(mode="json"),
            "encoder": self.encoder.to_data(),
            "expansion": self.expansion.to_data(),
            "classes": self.classes,
            "calibration": self.calibration and self.calibration.to_data(),
        }

    @classmethod
    def from_data(cls, data: PlainData) -> Self:
        return cls(
            Card.model_validate(data["card"]),
            Encoder.from_data(data["encoder"]),
            Expansion.from_data(data["expansion"]),
            data["classes"],
            data["calibration"] and Calibration.from_data(data["calibration"]),
        )

    def _decide(self, rows: Rows, classes: int) -> Decisions:
        def outputs_of(batch: slice) -> Floats:
            return self.expansion(rows if batch.stop is None else rows.take(batch))

        return decide(outputs_of, len(rows), classes, self.calibration)


def load(file: File) -> Model:
    """Open a saved model. A joblib file can run code, so open only files that you trust."""
    return Model.from_data(read_model(file))
