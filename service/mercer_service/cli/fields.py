"""Command-line options as form fields. The server alone judges their names and values."""

import json
import os
from pathlib import Path

import typer

Fields = dict[str, str]


def declared(**options: object) -> Fields:
    """The options that were given, with lists and flags as JSON text."""
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in options.items()
        if value
    }


def take_file(arguments: list[str]) -> tuple[Path, list[str]]:
    """The first argument that names a file, even after a flag such as `--tune`, and the others."""
    for place, argument in enumerate(arguments):
        # `Path.exists` raises on a value that is too long for a name, as JSON can be.
        if os.path.exists(argument) and not Path(argument).is_dir():  # noqa: PTH110
            return Path(argument), arguments[:place] + arguments[place + 1 :]
    words = ", ".join(repr(word) for word in arguments if not word.startswith("--"))
    raise typer.BadParameter(f"found no file among: {words or 'the options'}.", param_hint="FILE")


def forwarded(arguments: list[str]) -> Fields:
    """`--class-weight balanced`, `--tol=1e-4` and a bare `--tune` as fields of those names."""
    fields: Fields = {}
    awaiting_value = None
    for argument in arguments:
        if argument.startswith("--"):
            option, equals, value = argument[2:].partition("=")
            name = option.replace("-", "_")
            fields[name] = value if equals else "true"
            awaiting_value = None if equals else name
        elif awaiting_value:
            fields[awaiting_value] = argument
            awaiting_value = None
        else:
            raise typer.BadParameter(f"{argument!r} follows no option. Write --NAME VALUE.")
    return fields
