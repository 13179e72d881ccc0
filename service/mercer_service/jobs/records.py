"""A job as callers see it, and its row in the catalogue."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from mercer import errors as library_errors
from mercer.errors import MercerError
from mercer_service import errors as service_errors
from mercer_service.store import Version, catalogue

_ERROR_KINDS = vars(library_errors) | vars(service_errors)


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


@dataclass(frozen=True)
class Job:
    """One training. `model` is the version that it published, for as long as that is kept."""

    id: str
    name: str
    state: State
    progress: float
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    version: int | None
    model: Version | None
    error: MercerError | None


def described(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[Job]:
    models = catalogue.with_files(connection, [row.id for row in rows if row.version is not None])
    return [
        Job(
            id=row.id,
            name=row.name,
            state=State(row.state),
            progress=row.progress,
            attempts=row.attempts,
            created_at=datetime.fromtimestamp(row.created_at, UTC),
            started_at=_moment(row.started_at),
            finished_at=_moment(row.finished_at),
            version=row.version,
            model=models.get(row.id),
            error=None if row.error is None else _error_from_text(row.error),
        )
        for row in rows
    ]


def error_as_text(error: MercerError) -> str:
    return json.dumps({"kind": type(error).__name__, "code": error.code, "detail": error.detail})


def _error_from_text(text: str) -> MercerError:
    data = json.loads(text)
    kind: type[MercerError] = _ERROR_KINDS.get(data["kind"], library_errors.InvalidInput)
    return kind(data["code"], data["detail"])


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
