"""What can be asked of a training run: one model for HTTP, the command line and Python."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PlainSerializer,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from mercer.errors import InvalidInput
from mercer.faults import validation_error
from mercer.kernels import AnyKernel
from mercer.limits import require_within
from mercer.tables import Scale as Scale

Task: TypeAlias = Literal["classification", "regression", "outlier", "embedding"]
Method: TypeAlias = Literal["svm", "ridge"]
MetricName: TypeAlias = Literal[
    "accuracy", "balanced_accuracy", "f1", "roc_auc", "log_loss", "rmse", "mae", "r2"
]

Penalty: TypeAlias = Annotated[
    float,
    Field(gt=0, allow_inf_nan=True),
    PlainSerializer(lambda value: "inf" if math.isinf(value) else value),
    WithJsonSchema({"anyOf": [{"type": "number", "exclusiveMinimum": 0}, {"const": "inf"}]}),
]
"""C. JSON has no infinity, so the hard margin is written "inf"."""

Nu: TypeAlias = Annotated[float, Field(gt=0, le=1)]

Value = TypeVar("Value")
Values: TypeAlias = Annotated[list[Value], Field(min_length=1)]

LEARNER_PARAMETERS = ("C", "nu", "epsilon", "alpha")

_SUPERVISED = {"cv", "groups", "tune", "metric"}
_CLASSES = {"class_weight", "probability"}
_EFFECTIVE: dict[tuple[Task, Method], set[str]] = {
    ("classification", "svm"): {"C", "nu", "tol", *_CLASSES, *_SUPERVISED},
    ("classification", "ridge"): {"alpha", *_CLASSES, *_SUPERVISED},
    ("regression", "svm"): {"C", "nu", "epsilon", "tol", *_SUPERVISED},
    ("regression", "ridge"): {"alpha", *_SUPERVISED},
    ("outlier", "svm"): {"nu", "tol", "cv", "groups"},
    ("embedding", "svm"): {"components"},
}
_CONDITIONAL = frozenset().union(*_EFFECTIVE.values())

_METRICS: dict[Task, tuple[MetricName, ...]] = {
    "classification": ("accuracy", "balanced_accuracy", "f1", "roc_auc", "log_loss"),
    "regression": ("r2", "rmse", "mae"),
}

_FORMS = {
    "tune": 'true, false, or a grid such as {"C": [1, 10]}',
    "class_weight": '"balanced", or a map from classes to weights above 0',
    "approximate": "true, false, or a number of landmarks",
}


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


class Grid(_Strict):
    """The values to try, in every combination. A kernel takes those parameters that it has."""

    C: Values[Penalty] | None = None
    nu: Values[Nu] | None = None
    epsilon: Values[NonNegativeFloat] | None = None
    alpha: Values[PositiveFloat] | None = None
    kernel: Values[AnyKernel] | None = None
    gamma: Values[PositiveFloat | Literal["scale"]] | None = None
    sigma: Values[PositiveFloat] | None = None
    degree: Values[PositiveInt] | None = None
    coef0: Values[float] | None = None
    length: Values[PositiveInt] | None = None
    decay: Values[PositiveFloat] | None = None

    def axes(self) -> dict[str, list[Any]]:
        """The parameters that vary, with their values."""
        return {name: values for name, values in self if values is not None}


class TrainOptions(_Strict):
    """How to train. An option that is left out takes a default that suits the data."""

    target: str | None = Field(None, description="The column of `X` that holds the labels.")
    task: Task | None = Field(
        None, description="By default classification or regression, as the labels suggest."
    )
    method: Method = Field("svm", description="A support vector machine, or kernel ridge.")
    kernel: AnyKernel | None = Field(
        None, description="By default `rbf`, or `spectrum` if the only feature is free text."
    )
    C: Penalty | None = Field(
        None, description='The price of an error, 1 by default. "inf" is the hard margin.'
    )
    nu: Nu | None = Field(
        None, description="Selects the ν formulation. For `outlier` it is 0.05 by default."
    )
    epsilon: NonNegativeFloat | None = Field(
        None,
        description="The error that regression ignores, in the target's units. "
        "By default a tenth of the target's standard deviation.",
    )
    alpha: PositiveFloat | None = Field(None, description="Ridge's penalty, 1 by default.")
    components: PositiveInt | None = Field(
        None, description="The number of coordinates of an embedding, 2 by default."
    )
    scale: Scale | None = Field(
        None, description="By default `standard`, except where it would break or densify the data."
    )
    features: Values[str] | None = Field(None, description="The columns to use; by default all.")
    ignore: list[str] | None = Field(None, description="Columns to leave out.")
    class_weight: dict[str, PositiveFloat] | Literal["balanced"] | None = Field(
        None, description='A weight for each class named, or "balanced".'
    )
    sample_weight: str | None = Field(None, description="The column that weights the rows.")
    probability: bool = Field(False, description="Calibrate probabilities on held-out folds.")
    cv: int | None = Field(None, ge=2, le=1000, description="A number of folds, to score held out.")
    groups: str | None = Field(None, description="A column whose equal values stay in one fold.")
    tune: bool | Grid = Field(False, description="`true` to search, or a grid to try in full.")
    metric: MetricName | None = Field(
        None, description="The score that tuning selects by: `accuracy` or `r2` by default."
    )
    approximate: bool | PositiveInt = Field(
        False, description="A number of Nyström landmarks, or `true` to have it chosen."
    )
    tol: float | None = Field(
        None, gt=0, lt=1, description="The largest KKT violation to accept, 0.001 by default."
    )
    time_limit: PositiveFloat | None = Field(None, description="Seconds allowed for training.")
    seed: int = Field(0, ge=0, lt=2**32, description="Fixes the folds and the landmarks.")

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, with faults reported as the library's own errors."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise validation_error(error.errors(include_input=False), cls.model_fields) from None

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The values of each parameter in the grid, if there is one."""
        return {} if isinstance(self.tune, bool) else self.tune.axes()

    def check_for(self, task: Task) -> None:
        """Refuse the options that would have no effect on `task`."""
        if (task, self.method) not in _EFFECTIVE:
            raise no_effect("method", f"on the task `{task}`")
        given = self._given()
        _refuse(given - _EFFECTIVE[task, self.method], f"on {task} by `{self.method}`")
        if task == "classification" and "nu" in given:
            _refuse(given & {"C"}, "on ν-classification, where `nu` takes its place")
        if self.metric is not None and self.metric not in _METRICS[task]:
            raise InvalidInput(
                "invalid_option",
                f"`metric` {self.metric!r} does not score {task}. "
                f"Choose from: {', '.join(_METRICS[task])}.",
            )

    def _given(self) -> set[str]:
        values = vars(self)
        names = self.model_fields_set & _CONDITIONAL
        given = {name for name in names if values[name] is not None and values[name] is not False}
        return given | (self.axes.keys() & _CONDITIONAL)

    @field_validator("features", "ignore", mode="before")
    @classmethod
    def _accept_one_name(cls, value: Any) -> Any:
        return [value] if isinstance(value, str | int) else value

    @field_validator("tune", mode="before")
    @classmethod
    def _report_a_grids_own_faults(cls, value: Any) -> Any:
        return Grid.model_validate(value) if isinstance(value, Mapping) else value

    @field_validator("class_weight", mode="before")
    @classmethod
    def _name_classes_as_json_does(cls, value: Any) -> Any:
        return {str(key): value[key] for key in value} if isinstance(value, Mapping) else value

    @field_validator(*_FORMS, mode="wrap")
    @classmethod
    def _report_a_union_once(
        cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        try:
            return validate(value)
        except ValidationError:
            if info.field_name == "tune" and isinstance(value, Mapping):
                raise
            forms = {"forms": _FORMS[str(info.field_name)]}
            raise PydanticCustomError("invalid_option", "Input should be {forms}", forms) from None

    @model_validator(mode="after")
    def _refuse_what_has_no_effect(self) -> Self:
        given = self._given()
        if not given and self.task is None:
            return self
        if self.task is not None:
            self.check_for(self.task)
        else:
            possible = (_EFFECTIVE[task, self.method] for task in _METRICS)
            _refuse(given.difference(*possible), f"on classes or regression by `{self.method}`")
        if "nu" in given:
            _refuse(given & {"epsilon"}, "with `nu`, which finds ε itself")
        if not self.tune:
            _refuse(given & {"metric"}, "without `tune`")
        if not (self.cv or self.tune or self.probability):
            _refuse(given & {"groups"}, "without `cv`, `tune` or `probability`")
        fixed = (name for name in self.axes if getattr(self, name, None) is not None)
        _refuse(fixed, "when the grid in `tune` varies it too")
        if not isinstance(self.tune, bool) and not self.axes:
            raise no_effect("tune", "with an empty grid")
        return self

    @model_validator(mode="after")
    def _refuse_what_cannot_be_done(self) -> Self:
        if self.metric == "log_loss" and not self.probability:
            raise InvalidInput("invalid_option", "`metric` log_loss needs `probability` to be set.")
        if self.approximate and (
            self.task == "outlier"
            or "nu" in self._given()
            or math.inf in self.axes.get("C", [self.C])
        ):
            raise InvalidInput(
                "invalid_option",
                "`approximate` does not apply to `nu`, outliers or the hard margin. "
                "Leave it out, or use a finite `C`.",
            )
        candidates = math.prod(map(len, self.axes.values()))
        require_within("max_grid_size", candidates, "The grid in `tune`", "Try fewer values")
        return self


def no_effect(option: str, circumstance: str) -> InvalidInput:
    """The error for an option that would change nothing."""
    return InvalidInput("no_effect", f"`{option}` has no effect {circumstance}. Leave it out.")


def _refuse(options: Iterable[str], circumstance: str) -> None:
    if option := min(options, default=None):
        raise no_effect(option, circumstance)
