"""What a server and its worker process say to each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from mercer.errors import MercerError
from mercer_service.store import Draft


@dataclass(frozen=True)
class Task:
    """Train on the input in `folder`, and write the model to `draft`."""

    folder: Path
    draft: Path
    time_limit: float
    dask_scheduler: str | None


class Stop:
    """Give up the present task."""


class Ready:
    """The worker has loaded everything that a task needs."""


@dataclass(frozen=True)
class Progress:
    fraction: float


@dataclass(frozen=True)
class Trouble:
    """A line for the server's log."""

    message: str
    cause: dict[str, str]


Outcome: TypeAlias = Draft | MercerError
Report: TypeAlias = Ready | Progress | Trouble | Outcome
