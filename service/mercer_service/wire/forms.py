"""A form's parts as the values that the same request would have in JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel

from mercer.errors import InvalidInput
from mercer_service.wire.bodies import parse_json
from mercer_service.wire.fields import TAKES_FILE, File
from mercer_service.wire.multipart import Part

Schema = dict[str, Any]


@dataclass(frozen=True)
class FormField:
    """What a field's schema accepts, which decides what its text means."""

    types: frozenset[str] = frozenset(["string"])
    takes_file: bool = False

    @classmethod
    def of(cls, schema: Schema) -> "FormField":
        choices = _choices(schema)
        # A reference is to a kernel or a grid, and a kernel may be just its type.
        referenced = {"object", "string"} if any("$ref" in choice for choice in choices) else set()
        types = referenced | {choice.get("type", "null") for choice in choices}
        return cls(frozenset(types - {"null"}), any(TAKES_FILE in choice for choice in choices))

    @property
    def lists_names(self) -> bool:
        return self.types == {"array"} and not self.takes_file


# It is about to be refused, so a file under a wrong name is not worth decoding.
_UNKNOWN = FormField(takes_file=True)


def form_values(parts: Sequence[Part], model: type[BaseModel]) -> dict[str, Any]:
    """Blank parts are left out, because browsers send them for inputs that nobody filled in."""
    values: dict[str, Any] = {}
    for part in parts:
        if not (part.content or part.filename):
            continue
        field = _form_fields(model).get(part.name, _UNKNOWN)
        value = _value(part, field)
        if field.lists_names:
            values.setdefault(part.name, []).extend(value if isinstance(value, list) else [value])
        elif part.name in values:
            raise InvalidInput("repeated_field", f"`{part.name}` is sent twice. Send it once.")
        else:
            values[part.name] = value
    return values


def form_schema(schema: Schema) -> Schema | None:
    """The schema of a request as a form of files and text, if any of its fields takes a file."""
    properties = {}
    for name, field in schema["properties"].items():
        # Without a blank example, Swagger UI would fill every input with the word "string".
        kind = {"format": "binary"} if FormField.of(field).takes_file else {"examples": [""]}
        properties[name] = {"type": "string", "description": field.get("description", ""), **kind}
    if not any("format" in field for field in properties.values()):
        return None
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _value(part: Part, field: FormField) -> Any:
    if part.filename is not None and field.takes_file:
        return File(part.content, part.filename)
    opening = part.content.lstrip()[:1]
    if (opening == b"{" and "object" in field.types) or (
        opening == b"[" and "array" in field.types
    ):
        return parse_json(part.content, f"`{part.name}`")
    if part.content.isdigit() and len(part.content) < 20 and "integer" in field.types:
        return int(part.content)  # As text, "1" would pass for true where both are allowed.
    # Pydantic reads other numbers and booleans from their text.
    return part.content.decode(errors="replace")


def _choices(schema: Schema) -> list[Schema]:
    members = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return [schema, *(choice for member in members for choice in _choices(member))]


@cache
def _form_fields(model: type[BaseModel]) -> dict[str, FormField]:
    properties = model.model_json_schema()["properties"]
    return {name: FormField.of(schema) for name, schema in properties.items()}
