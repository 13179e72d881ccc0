"""What a job is to train on, and how that waits on disk: files as they were sent, and JSON."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from mercer.model import Model
from mercer.monitor import Monitor
from mercer.options import TrainOptions
from mercer.tables import Table, read_table
from mercer.training import fit_model
from mercer_service.errors import Damaged
from mercer_service.store.files import needing_room, sync

_FORMAT = 1
_MANIFEST = "training.json"
_PARTS = ("X", "y", "sample_weight")


@dataclass(frozen=True)
class Upload:
    """A file as it was sent, not yet parsed."""

    file: BinaryIO
    filename: str | None = None
    format: str | None = None

    def table(self) -> Table:
        self.file.seek(0)
        return read_table(self.file.read(), self.filename, self.format)


@dataclass(frozen=True)
class Training:
    """A request to train. Each part of its data is an `Upload`, or plain JSON data."""

    options: TrainOptions
    X: Any
    y: Any = None
    sample_weight: Any = None

    def fit(self, monitor: Monitor | None = None) -> Model:
        X, y, weights = (_parsed(getattr(self, name)) for name in _PARTS)
        return fit_model(X, y, self.options, sample_weight=weights, monitor=monitor)


def _parsed(part: Any) -> Any:
    return part.table() if isinstance(part, Upload) else part


class Inputs:
    """One folder for each unfinished job."""

    def __init__(self, root: Path) -> None:
        root.mkdir(exist_ok=True)
        self._root = root

    def folder(self, job_id: str) -> Path:
        return self._root / job_id

    def save(self, job_id: str, training: Training, *, durable: bool) -> None:
        """Write the job's input. If `durable`, it is on the disk itself when this returns."""
        folder = self.folder(job_id)
        try:
            with needing_room(self._root):
                folder.mkdir()
                _write(training, folder)
                if durable:
                    sync(*folder.iterdir(), folder, self._root)
        except BaseException:
            self.remove(job_id)
            raise

    def remove(self, job_id: str) -> None:
        shutil.rmtree(self.folder(job_id), ignore_errors=True)

    def ages(self) -> dict[str, float]:
        """The seconds since each job's folder last changed."""
        ages = {}
        for folder in self._root.iterdir():
            with suppress(FileNotFoundError):
                ages[folder.name] = time.time() - folder.stat().st_mtime
        return ages


def _write(training: Training, folder: Path) -> None:
    parts: dict[str, dict[str, Any]] = {}
    for name in _PARTS:
        part = getattr(training, name)
        if isinstance(part, Upload):
            part.file.seek(0)
            with (folder / name).open("wb") as file:
                shutil.copyfileobj(part.file, file, 2**20)
                parts[name] = {
                    "filename": part.filename,
                    "format": part.format,
                    "size": file.tell(),
                }
        else:
            parts[name] = {"value": part}
    given = training.options.model_fields_set
    options = training.options.model_dump(mode="json", include=given)
    manifest = {"format": _FORMAT, "options": options, "parts": parts}
    (folder / _MANIFEST).write_bytes(orjson.dumps(manifest))


@contextmanager
def opened(folder: Path) -> Iterator[Training]:
    """The training that was saved in `folder`."""
    with ExitStack() as files:
        try:
            manifest = orjson.loads((folder / _MANIFEST).read_bytes())
            parts = {name: _open(folder / name, manifest["parts"][name], files) for name in _PARTS}
        except (OSError, EOFError, orjson.JSONDecodeError):
            raise Damaged(
                "input_lost",
                "The job's input is missing from the data folder, or incomplete. Send it again. "
                "Replicas that share a database must share their data folder too.",
            ) from None
        yield Training(TrainOptions.parse(manifest["options"]), **parts)


def _open(path: Path, part: dict[str, Any], files: ExitStack) -> Any:
    if "value" in part:
        return part["value"]
    if path.stat().st_size != part["size"]:
        raise EOFError(path)
    return Upload(files.enter_context(path.open("rb")), part["filename"], part["format"])
