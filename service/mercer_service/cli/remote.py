"""The commands that are clients of a running server."""

import json
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from mercer_service.cli.fields import declared, forwarded, take_file

DEFAULT_URL = "http://127.0.0.1:8000"

Url = Annotated[str, typer.Option(envvar="MERCER_URL", help="The server.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the server's answer as JSON.")]


def train(
    arguments: Annotated[list[str], typer.Argument(metavar="FILE", help="The table of rows.")],
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that holds the labels.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The model's name. An existing name gains a version.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column to leave out. May be repeated."),
    ] = None,
    features: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column to use. May be repeated.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Train a model on FILE and print its card. Ctrl-C cancels the job.

    Every other field of POST /train is an option too:

    \b
      --kernel poly --C 10 --cv 5 --class-weight balanced --probability
      --kernel '{"type": "rbf", "sigma": 2}'
      --tune, or --tune '{"C": [1, 10], "gamma": [0.1, 1]}'
    """
    from mercer_service.cli import client, display, training

    file, options = take_file(arguments)
    fields = declared(target=target, name=name, ignore=ignore, features=features)
    answer = training.train(client.Client(url), file, fields | forwarded(options))
    display.warnings(answer.get("warnings", []))
    is_stored_model = "version" in answer and "task" in answer
    (display.card if is_stored_model and not as_json else display.json)(answer)


def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="name, name@3 or name@alias.")],
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE", help="The table of rows.")
    ],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column to copy to the output. May be repeated."),
    ] = None,
    scores: Annotated[bool, typer.Option("--scores", help="Add the decision values.")] = False,
    format: Annotated[
        str | None, typer.Option(help="The format of FILE, where its name does not tell.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Write predictions for FILE to standard output, as CSV."""
    from mercer_service.cli import client, display

    fields = declared(model=model, keep=keep, scores=scores, format=format)
    accept = "application/json" if as_json else "text/csv"
    answer = client.Client(url).upload("/predict", file, fields, accept)
    display.warnings(json.loads(answer.headers.get("Mercer-Warnings", "[]")))
    typer.echo(answer.content, nl=as_json)


def models(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="List this model's versions.")
    ] = None,
    as_json: AsJson = False,
    url: Url = DEFAULT_URL,
) -> None:
    """List the stored models."""
    from mercer_service.cli import client, display

    server = client.Client(url)
    if name is None:
        cards = server.get_all("/models", "models")
    else:
        cards = server.get_all(f"/models/{quote(name, safe='')}/versions", "versions")
    (display.json if as_json else display.models)(cards)
