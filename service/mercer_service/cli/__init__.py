"""The `mercer` command. Each command imports what it needs, so that `--help` answers at once."""

import sys

import typer

from mercer_service.cli import local, remote
from mercer_service.cli.text import one_line

app = typer.Typer(
    help="Fast, exact kernel SVMs as a service.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(local.serve)
app.command()(local.key)
app.command(context_settings={"ignore_unknown_options": True})(remote.train)
app.command()(remote.predict)
app.command()(remote.models)
app.command()(local.version)


def main() -> None:
    """Run a command. A failure is one line on standard error, with a non-zero exit."""
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="mercer", standalone_mode=False))
    except typer.TyperException as error:
        message, status = error.format_message(), error.exit_code
    except (OSError, ValueError) as error:
        message, status = str(error), 1
    typer.echo(f"error: {one_line(message)}", err=True)
    sys.exit(status)
