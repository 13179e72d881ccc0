"""Command-line options as form fields. The server alone judges their names and values."""

import json

import typer

Fields = dict[str, str]


def declared(**options: object) -> Fields:
    """The options that were given, with lists and flags as JSON text."""
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in options.items()
        if value
    }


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
