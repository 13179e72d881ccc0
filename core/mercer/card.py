"""What a model says about itself. All of it is plain JSON, with no NaN and no Infinity."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from mercer.errors import Notice
from mercer.options import Method, MetricName, Scale, Task
from mercer.tables import ColumnReport

Label: TypeAlias = bool | int | float | str
Parameters: TypeAlias = dict[str, int | float | Literal["inf"]]


def _omissible(description: str) -> Any:
    """A field that only some results have, and that the others leave out."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Metrics(_Record):
    """The scores that suit the task and that the rows can give."""

    accuracy: float | None = _omissible("The share of rows that get their own label.")
    balanced_accuracy: float | None = _omissible("The mean recall of the classes.")
    f1: float | None = _omissible("F1 of `classes[1]`, or the mean over more than two classes.")
    roc_auc: float | None = _omissible("For more than two classes, the mean of one against rest.")
    log_loss: float | None = _omissible("Only for a calibrated model.")
    confusion_matrix: list[list[int]] | None = _omissible(
        "Counts of rows: true classes down and predicted ones across, in the order of `classes`."
    )
    rmse: float | None = _omissible("The root of the mean squared error, in the target's units.")
    mae: float | None = _omissible("The mean absolute error, in the target's units.")
    r2: float | None = _omissible("The share of the target's variance that is explained.")
    outlier_fraction: float | None = _omissible("The share of rows that are called outliers.")


class CardMetrics(_Record):
    train: Metrics = Field(description="On the rows that the model was fitted to.")
    cv: Metrics | None = _omissible("Each row scored by the fold that held it out.")
    cv_selected: bool | None = _omissible(
        "True when tuning chose this model for its `cv` score, which is therefore optimistic."
    )


class Trial(_Record):
    """One candidate of a search."""

    kernel: dict[str, Any]
    parameters: Parameters
    score: float | None = Field(description="The mean of `fold_scores`; null if a fit failed.")
    fold_scores: list[float] = Field(description="Fewer than the folds if it was dropped early.")
    screened: bool | None = _omissible("True if it was only scored on a sample of the rows.")
    error: str | None = _omissible("Why it could not be fitted.")


class Tuning(_Record):
    metric: MetricName
    folds: int
    best: int = Field(description="The winner's position in `candidates`.")
    candidates: list[Trial]


class Approximation(_Record):
    method: Literal["nystroem"] = "nystroem"
    landmarks: int


class Card(_Record):
    """What was trained, on what, and how well it does."""

    task: Task
    method: Method
    classes: list[Label] | None = Field(description="Sorted, and in the type they were sent in.")
    kernel: dict[str, Any] = Field(description="The kernel, with every parameter resolved.")
    parameters: Parameters = Field(description="The learner's; `epsilon` is in the target's units.")
    target: str | None = Field(description="The column that held the labels, if one did.")
    scale: Scale
    probability: bool = Field(description="Whether predictions come with probabilities.")
    features: list[ColumnReport] = Field(description="Each column, and what was done with it.")
    n_samples: int = Field(description="The rows that took part in the fit.")
    n_features: int = Field(description="The coordinates of a row once it is encoded.")
    n_support: int
    kkt_violation: float
    train_seconds: float
    metrics: CardMetrics
    approximate: Approximation | None = _omissible("Present when the model is approximate.")
    tuning: Tuning | None = _omissible("Every candidate that was tried, with its score.")
    warnings: list[Notice]


class Evaluation(_Record):
    """How a model does on labelled rows."""

    metrics: Metrics
    classes: list[Label] | None = Field(description="The order of the confusion matrix.")
    n_samples: int = Field(description="The rows that were scored.")
    warnings: list[Notice]


class Support(_Record):
    """The model as a sum: output o is Σᵢ dual_coefficients[o][i]·k(xᵢ, x) + intercepts[o]."""

    indices: list[int] = Field(description="The support vectors, as positions in the rows sent.")
    dual_coefficients: list[list[float]] = Field(description="A row for each output.")
    intercepts: list[float]
    pairs: list[tuple[Label, ...]] | None = _omissible(
        "The two classes that each output decides between. It is positive for the second."
    )
