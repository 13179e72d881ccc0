"""The commands that are clients of a running server."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from mercer_service.cli.fields import declared, forwarded

if TYPE_CHECKING:
    from mercer_service.cli.client import Client

DEFAULT_URL = "http://127.0.0.1:8000"

Url = Annotated[str, typer.Option(envvar="MERCER_URL", help="The server.")]
File = Annotated[
    Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE", help="The table of rows.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the server's answer as JSON.")]


def train(
    context: typer.Context,
    file: File,
    target: Annotated[str | None, typer.Option(help="The column that holds the labels.")] = None,
    name: Annotated[
        str | None, typer.Option(help="The model's name. An existing name gains a version.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column to leave out. May be repeated.")
    ] = None,
    features: Annotated[
        list[str] | None, typer.Option(help="A column to use. May be repeated.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Train a model on FILE, and print its card. Ctrl-C cancels the job.

    Every other field of POST /train is an option too, written after FILE:

    \b
      --kernel poly --C 10 --cv 5 --class-weight balanced --probability
      --kernel '{"type": "rbf", "sigma": 2}'
      --tune, or --tune '{"C": [1, 10], "gamma": [0.1, 1]}'
    """
    from mercer_service.cli import display, training

    fields = declared(target=target, name=name, ignore=ignore, features=features)
    card = training.train(_connect(url), file, fields | forwarded(context.args))
    display.warnings(card["warnings"])
    (display.json if as_json else display.card)(card)


def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="name, name@3 or name@alias.")],
    file: File,
    keep: Annotated[
        list[str] | None, typer.Option(help="A column to copy to the output. May be repeated.")
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add the decision values.")] = False,
    format: Annotated[
        str | None, typer.Option(help="The format of FILE, where its name does not tell.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Write a prediction for each row of FILE to standard output, as CSV."""
    fields = declared(model=model, keep=keep, scores=scores, format=format)
    accept = "application/json" if as_json else "text/csv"
    answer = _connect(url).upload("/predict", file, fields, accept)
    sys.stdout.buffer.write(answer.content)


def models(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="List this model's versions.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List the stored models."""
    from mercer_service.cli import display

    path = f"/models/{quote(name, safe='')}/versions" if name else "/models"
    display.json(_connect(url).get(path))


def _connect(url: str) -> "Client":
    from mercer_service.cli.client import Client

    # The key is no option, because a command line is visible to every user of the machine.
    return Client(url, os.environ.get("MERCER_API_KEY"))
