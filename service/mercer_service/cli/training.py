"""A training job, followed with a progress bar."""

from pathlib import Path

from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn
from typer import TyperException

from mercer_service.cli.client import Client, Json, as_json
from mercer_service.cli.display import errors
from mercer_service.cli.fields import Fields


def train(server: Client, file: Path, fields: Fields) -> Json:
    """The model's card or, where the user's own `wait` or `store` decides, the server's answer."""
    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Uploading", total=None)
        if "wait" in fields or fields.get("store", "true") != "true":
            return as_json(server.upload("/train", file, fields))
        submitted = as_json(server.upload("/train", file, fields | {"wait": "false"}))
        try:
            for job in server.follow(submitted):
                stage = "Queued" if job["state"] == "queued" else "Training"
                bar.update(task, description=stage, completed=job["progress"], total=1)
        except KeyboardInterrupt:
            server.request("POST", f"/jobs/{submitted['id']}/cancel")
            errors.print(f"Cancelled job {submitted['id']}.")
            raise
    if job["state"] == "cancelled":
        raise TyperException(f"Job {job['id']} was cancelled.")
    if job["state"] == "failed":
        raise TyperException(job["error"]["detail"])
    return dict(job["model"])
