"""An estimator's parameters, checked when it is fitted."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from mercer.errors import InvalidInput
from mercer.kernels import KERNEL_TYPES, Kernel, parse_kernel
from mercer.options import Nu, Penalty

KernelChoice: TypeAlias = (
    Literal["linear", "poly", "rbf", "sigmoid", "precomputed"] | Callable[[Any, Any], Any]
)
Gamma: TypeAlias = Annotated[float, Field(ge=0, allow_inf_nan=False)] | Literal["scale", "auto"]


class Parameters(BaseModel, frozen=True, allow_inf_nan=False):
    """Those that have an effect. The defaults stand for what an estimator does not have."""

    kernel: KernelChoice
    degree: NonNegativeInt
    gamma: Gamma
    coef0: float
    tol: float = Field(gt=0)
    C: float = Field(1.0, gt=0)
    nu: Nu = 0.5
    epsilon: float = Field(0.0, ge=0)

    @property
    def chosen_nu(self) -> float | None:
        """ν, if the estimator is of a ν formulation."""
        return self.nu if "nu" in self.model_fields_set else None

    @classmethod
    def of(cls, estimator: object) -> Self:
        try:
            return cls.model_validate(vars(estimator))
        except ValidationError as error:
            faults = error.errors()
            name = faults[0]["loc"][0]
            wishes = (fault["msg"] for fault in faults if fault["loc"][0] == name)
            raise InvalidInput(
                "invalid_option",
                f"The {name!r} parameter of {type(estimator).__name__} is "
                f"{getattr(estimator, str(name))!r}. {'. Or: '.join(wishes)}.",
            ) from None

    def kernel_for(self, width: int) -> Kernel:
        """The kernel on rows of `width` features. A function's values arrive precomputed."""
        name = "precomputed" if callable(self.kernel) else self.kernel
        gamma = 1 / width if self.gamma == "auto" else self.gamma
        given = {"type": name, "gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        taken = given.keys() & KERNEL_TYPES[name].model_fields
        return parse_kernel({field: given[field] for field in taken})


class ClassifierParameters(Parameters, frozen=True):
    """Only classification has a hard margin, C = ∞."""

    C: Penalty = 1.0
    decision_function_shape: Literal["ovr", "ovo"]
    class_weight: dict[Any, Annotated[float, Field(ge=0)]] | Literal["balanced"] | None
