"""Any kernel as one validated type, written as an object or as just its `type`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, get_args

from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from mercer.arrays import PlainData
from mercer.errors import InvalidInput
from mercer.kernels.algebra import Combination, Product, Sum
from mercer.kernels.base import Kernel
from mercer.kernels.learnt import STORED, Cluster, LearntKernel, Manifold
from mercer.kernels.precomputed import Precomputed
from mercer.kernels.strings import Spectrum, Subsequence
from mercer.kernels.vector import Chi2, Cosine, Laplacian, Linear, Polynomial, Rbf, Sigmoid
from mercer.limits import require_within

_Classes: TypeAlias = (
    Linear
    | Polynomial
    | Rbf
    | Sigmoid
    | Laplacian
    | Chi2
    | Cosine
    | Precomputed
    | Spectrum
    | Subsequence
    | Sum
    | Product
    | Cluster
    | Manifold
)
_Tagged: TypeAlias = Annotated[_Classes, Field(discriminator="type")]

KERNEL_TYPES: dict[str, type[Kernel]] = {
    kind.model_fields["type"].default: kind for kind in get_args(_Classes)
}


def _validate(value: Any, build: ValidatorFunctionWrapHandler) -> Any:
    """Build a kernel, or fail with one error whose location is the field as it was written."""
    if isinstance(value, str):
        value = {"type": value}
    if not isinstance(value, Kernel):
        _require_known_type(value)
    try:
        return build(value)
    except ValidationError as error:
        raise _first_fault(error) from None


def _require_known_type(value: Any) -> None:
    name = value.get("type") if isinstance(value, Mapping) else None
    if isinstance(name, str) and name in KERNEL_TYPES:
        return
    fault = f"{name[:40]!r} is not a kernel" if isinstance(name, str) else "A kernel needs a `type`"
    raise _problem(f"{fault}. Choose from {', '.join(KERNEL_TYPES)}")


def _first_fault(error: ValidationError) -> ValidationError:
    first, *others = error.errors()
    name, *place = first["loc"]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        known = [field for field in KERNEL_TYPES[str(name)].model_fields if field != "columns"]
        message = f"The {name} kernel has no such field. It takes {', '.join(known)}"
    elif len(place) == 2 and all(isinstance(step, str) for step in place) and place[0] != "base":
        # A field that is a union fails once for each member, whose name ends the location.
        place.pop()
        rest = [other["msg"] for other in others if other["loc"][:2] == first["loc"][:2]]
        message = " or ".join([message, *(text.removeprefix("Input should be ") for text in rest)])
    fault = InitErrorDetails(type=_problem(message), loc=tuple(place), input=first["input"])
    return ValidationError.from_exception_data("kernel", [fault])


def _problem(message: str) -> PydanticCustomError:
    return PydanticCustomError("invalid_kernel", "{message}", {"message": message})


def _require_small(value: Any) -> None:
    """Walk the kernel as it was written, level by level, before anything recurses into it."""
    level, depth, count = [value], 0, 0
    while level:
        depth, count = depth + 1, count + len(level)
        require_within("max_kernel_depth", depth, "The nesting of `kernel`", "Flatten it")
        require_within("max_kernel_parts", count, "`kernel`", "Use fewer parts")
        level = [part for kernel in level for part in _written_parts(kernel)]


def _written_parts(value: Any) -> Iterator[Any]:
    if isinstance(value, Kernel):
        yield from value.parts
    elif isinstance(value, Mapping):
        if isinstance(value.get("kernels"), list | tuple):
            yield from value["kernels"]
        if value.get("base") is not None:
            yield value["base"]


def _validate_whole(value: Any, build: ValidatorFunctionWrapHandler) -> Any:
    _require_small(value)
    return _without_columns(_validate(value, build))


def _without_columns(kernel: Kernel) -> Kernel:
    if kernel.columns is not None:
        raise _problem("`columns` is for a part of a sum or product. Elsewhere, use `features`")
    return kernel


def _not_precomputed(kernel: Kernel) -> Kernel:
    if isinstance(kernel, Precomputed):
        raise _problem("precomputed cannot be part of another kernel. Combine the matrices first")
    return kernel


if TYPE_CHECKING:
    AnyKernel: TypeAlias = Kernel
    Part: TypeAlias = Kernel
    Base: TypeAlias = Kernel
else:
    _BARE_TYPES = tuple(
        name for name, kind in KERNEL_TYPES.items() if not issubclass(kind, Combination)
    )
    _Written = Literal[_BARE_TYPES] | _Tagged
    AnyKernel = Annotated[_Tagged, WrapValidator(_validate_whole, json_schema_input_type=_Written)]
    Part = Annotated[
        _Tagged,
        WrapValidator(_validate, json_schema_input_type=_Written),
        AfterValidator(_not_precomputed),
    ]
    Base = Annotated[Part, AfterValidator(_without_columns)]

for _kind in (Combination, Sum, Product, LearntKernel, Cluster, Manifold):
    _kind.model_rebuild()

_KERNEL: TypeAdapter[Kernel] = TypeAdapter(Annotated[_Tagged, WrapValidator(_validate)])


def parse_kernel(value: object) -> Kernel:
    """The kernel that a type's name, a mapping of its fields or a kernel stands for."""
    _require_small(value)
    try:
        return _without_columns(_KERNEL.validate_python(value))
    except ValidationError as error:
        fault = error.errors()[0]
        place, message = ".".join(map(str, ("kernel", *fault["loc"]))), fault["msg"]
    except PydanticCustomError as error:
        place, message = "kernel", error.message()
    raise InvalidInput("invalid_kernel", f"`{place}`: {message.rstrip('.')}.")


def kernel_from_data(data: PlainData) -> Kernel:
    """The kernel that `to_data` stored, with what it had learnt."""
    return _KERNEL.validate_python(data, context=STORED)
