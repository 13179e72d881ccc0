"""The commands that run on the server's own machine."""

from typing import Annotated

import typer


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that answer requests.")] = 1,
) -> None:
    """Start the service. Its settings are the MERCER_* environment variables."""
    from mercer_service import server

    server.serve(host, port, workers)


def version() -> None:
    """Print the installed version."""
    from importlib import metadata

    typer.echo(metadata.version("mercer"))


def key() -> None:
    """Print the API key, from MERCER_API_KEY or the data folder."""
    from mercer_service.keys import ensure_key
    from mercer_service.settings import load_settings

    typer.echo(ensure_key(load_settings()))
