"""What request models are made of."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema, model_validator

from mercer.options import no_effect
from mercer.tables import Format, read_table

TAKES_FILE = "x-takes-file"
"""Marks the schema of a field that a form may send as a file."""

_SINGLE_COLUMNS = ("y", "sample_weight")


@dataclass(frozen=True)
class File:
    """A file part of a form, as it was sent."""

    content: bytes
    name: str


def _data(*schemas: dict[str, Any], also: tuple[type, ...] = ()) -> tuple[Any, Any]:
    """Annotations for a list or a file. The library checks the cells, a whole array at a time."""
    kinds = (list, File, *also)

    def check(value: object) -> object:
        if not isinstance(value, kinds):
            raise ValueError("Send a list, or in a form a file (with curl, put @ before its path)")
        return value

    return PlainValidator(check), WithJsonSchema({"anyOf": list(schemas), TAKES_FILE: True})


def _list_of(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


_CELL = {"type": ["number", "string", "boolean", "null"]}
_NUMBERS = _list_of({"type": "number"})
_RECORD = {"type": "object", "additionalProperties": _CELL}

Rows: TypeAlias = Annotated[
    Any,
    *_data(_list_of(_list_of(_CELL)), _list_of(_RECORD), _list_of({"type": "string"}), _NUMBERS),
]
Labels: TypeAlias = Annotated[Any, *_data(_list_of(_CELL))]
Weights: TypeAlias = Annotated[Any, *_data(_NUMBERS, {"type": "string"}, also=(str,))]
Matrix: TypeAlias = Annotated[Any, *_data(_list_of(_NUMBERS))]


class Body(BaseModel):
    """A request. Unknown fields are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TableBody(Body):
    """A request with fields that may be files."""

    format: Format | None = Field(
        None, description="The format of the files sent, where their names do not give it."
    )

    def data(self, field: str) -> Any:
        """The value of `field`, read as a table if it is a file."""
        value = getattr(self, field)
        if isinstance(value, File):
            return read_table(value.content, value.name, self.format_of(field))
        return value

    def format_of(self, field: str) -> Format | None:
        """`format`, unless `field` is a single column whose file name gives a format of its own."""
        if field in _SINGLE_COLUMNS and isinstance(getattr(self, "X", None), File):
            ending = PurePosixPath(getattr(self, field).name.lower().removesuffix(".gz")).suffix
            if ending[1:] in get_args(Format):
                return None
        return self.format

    @model_validator(mode="after")
    def _refuse_format_without_a_file(self) -> Self:
        if self.format and not any(isinstance(value, File) for _, value in self):
            raise no_effect("format", "without a file")
        return self
