"""The queue that all replicas share, as transactions on the catalogue.

A running job holds a lease, which its server renews several times a second. When a lease runs
out, any replica takes the job up under a new one. Every write by a runner names its lease, so one
that has been replaced or cancelled changes nothing, and a job publishes at most once.
"""

import re
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from mercer.errors import Cancelled, MercerError
from mercer_service.errors import Busy, NotFound, Unavailable
from mercer_service.jobs.records import UNFINISHED, Job, State, described, error_as_text
from mercer_service.settings import Settings
from mercer_service.store import NAME_PATTERN, Draft, Page, Store, Version, catalogue
from mercer_service.store.references import quoted
from mercer_service.store.schema import jobs

_NO_LEASE = {"lease": None, "lease_ends_at": None}


@dataclass(frozen=True)
class Lease:
    """The right to run one attempt at a job."""

    token: str
    job_id: str
    name: str
    time_limit: float

    @property
    def holds(self) -> sa.ColumnElement[bool]:
        return sa.and_(jobs.c.id == self.job_id, jobs.c.lease == self.token)


class Queue:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._database = store.database
        self._now = store.database.now

    def require_room(self) -> None:
        with self._database.read() as connection:
            self._require_room(connection)

    def add(self, job_id: str, name: str, time_limit: float) -> Job:
        row = {"id": job_id, "name": name, "time_limit": time_limit, "created_at": self._now}
        insertion = jobs.insert().values(state=State.QUEUED, progress=0, attempts=0, **row)
        with self._database.write() as connection:
            self._require_room(connection)
            return described(connection, connection.execute(insertion.returning(jobs)).all())[0]

    def get(self, key: str) -> Job:
        with self._database.read() as connection:
            return _find(connection, key)

    def page(self, limit: int, offset: int, state: State | None) -> Page[Job]:
        query = jobs.select().order_by(jobs.c.created_at.desc(), jobs.c.id)
        if state is not None:
            query = query.where(jobs.c.state == state)
        with self._database.read() as connection:
            rows, total = catalogue.paged(connection, query, limit, offset)
            return Page(described(connection, rows), total)

    def counts(self) -> dict[State, int]:
        query = sa.select(jobs.c.state, sa.func.count()).group_by(jobs.c.state)
        with self._database.read() as connection:
            found = {State(state): count for state, count in connection.execute(query)}
        return dict.fromkeys(State, 0) | found

    def states(self, job_ids: list[str]) -> dict[str, State]:
        query = sa.select(jobs.c.id, jobs.c.state).where(jobs.c.id.in_(job_ids))
        with self._database.read() as connection:
            return {job_id: State(state) for job_id, state in connection.execute(query)}

    def cancel(self, key: str) -> Job:
        """End the job at once. Its runner, on whichever replica, finds its lease gone and stops."""
        with self._database.write() as connection:
            job = _find(connection, key)
            if job.state in UNFINISHED:
                error = Cancelled("cancelled", f"Job {job.id} was cancelled.")
                self._abandon(connection, jobs.c.id == job.id, error)
            return _find(connection, job.id)

    def claim(self) -> Lease | None:
        """Lease the oldest job that is waiting, or whose server has gone silent."""
        lapsed = sa.and_(jobs.c.state == State.RUNNING, jobs.c.lease_ends_at < self._now)
        due = sa.select(jobs.c.id).where(sa.or_(jobs.c.state == State.QUEUED, lapsed))
        oldest = due.order_by(jobs.c.created_at).limit(1)
        with self._database.read() as connection:
            if connection.scalar(oldest) is None:
                return None
        start = jobs.update().values(
            state=State.RUNNING,
            lease=uuid4().hex,
            lease_ends_at=self._now + self._settings.job_lease_seconds,
            attempts=jobs.c.attempts + 1,
            started_at=self._now,
        )
        with self._database.write() as connection:
            if connection.scalar(due.where(lapsed).limit(1)) is not None:
                self._retry(connection, lapsed)
            chosen = start.where(jobs.c.id == oldest.scalar_subquery())
            row = connection.execute(chosen.returning(jobs)).one_or_none()
        return None if row is None else Lease(row.lease, row.id, row.name, row.time_limit)

    def renew(self, lease: Lease, progress: float) -> bool:
        """Extend the lease and record progress. False if the job is no longer this lease's."""
        ends_at = self._now + self._settings.job_lease_seconds
        with self._database.write() as connection:
            return _update(connection, lease.holds, lease_ends_at=ends_at, progress=progress)

    def publish(self, lease: Lease, draft: Draft) -> Version | None:
        """End the job and add its model, in one transaction. None if the lease is lost."""
        with self._store.change() as connection:
            if not self._end(connection, lease.holds, State.SUCCEEDED, progress=1):
                return None
            version = self._store.publish(connection, lease.name, lease.job_id, draft)
            _update(connection, jobs.c.id == lease.job_id, version=version.version)
            return version

    def fail(self, lease: Lease, error: MercerError) -> bool:
        with self._database.write() as connection:
            return self._abandon(connection, lease.holds, error)

    def retry(self, lease: Lease) -> MercerError | None:
        """Queue the job again after its worker died. After its last attempt, give its failure."""
        with self._database.write() as connection:
            return self._retry(connection, lease.holds)

    def put_back(self, lease: Lease) -> None:
        """Queue the job again because its server is stopping, which costs it no attempt."""
        with self._database.write() as connection:
            _requeue(connection, lease.holds, attempts=jobs.c.attempts - 1)

    def forget_old(self) -> None:
        old = jobs.c.finished_at < self._now - self._settings.job_retention_seconds
        with self._database.write() as connection:
            connection.execute(jobs.delete().where(old))

    def _require_room(self, connection: sa.Connection) -> None:
        waiting = sa.select(sa.func.count()).where(jobs.c.state == State.QUEUED)
        if connection.execute(waiting).scalar_one() >= self._settings.max_queued_jobs:
            raise Busy(
                "queue_full",
                f"The queue is at its limit of {self._settings.max_queued_jobs:,} waiting jobs. "
                "Try again later, cancel a job, or raise MERCER_MAX_QUEUED_JOBS.",
            )

    def _retry(
        self, connection: sa.Connection, chosen: sa.ColumnElement[bool]
    ) -> MercerError | None:
        allowed = self._settings.job_attempts
        error = Unavailable(
            "worker_lost",
            f"The job's process died on every attempt, and MERCER_JOB_ATTEMPTS allows {allowed}. "
            "The usual cause is too little memory: send fewer rows or set `approximate`.",
        )
        _requeue(connection, sa.and_(chosen, jobs.c.attempts < allowed))
        return error if self._abandon(connection, chosen, error) else None

    def _abandon(
        self, connection: sa.Connection, chosen: sa.ColumnElement[bool], error: MercerError
    ) -> bool:
        state = State.CANCELLED if isinstance(error, Cancelled) else State.FAILED
        job_ids = self._end(connection, chosen, state, error=error_as_text(error))
        for job_id in job_ids:
            # An earlier attempt may have died between placing its file and committing the row.
            catalogue.discard_file(connection, job_id)
        return bool(job_ids)

    def _end(
        self, connection: sa.Connection, chosen: sa.ColumnElement[bool], state: State, **values: Any
    ) -> list[str]:
        ending = jobs.update().values(state=state, finished_at=self._now, **_NO_LEASE, **values)
        return list(connection.scalars(ending.where(chosen).returning(jobs.c.id)))


def _requeue(connection: sa.Connection, chosen: sa.ColumnElement[bool], **values: Any) -> None:
    _update(connection, chosen, state=State.QUEUED, progress=0, **_NO_LEASE, **values)


def _update(connection: sa.Connection, chosen: sa.ColumnElement[bool], **values: Any) -> bool:
    return connection.execute(jobs.update().where(chosen).values(**values)).rowcount > 0


def _find(connection: sa.Connection, key: str) -> Job:
    """The job with this id, or else the newest that trains a model of this name."""
    newest = jobs.select().order_by(jobs.c.created_at.desc()).limit(1)
    if re.fullmatch(NAME_PATTERN, key):
        for column in jobs.c.id, jobs.c.name:
            if rows := connection.execute(newest.where(column == key)).all():
                return described(connection, rows)[0]
    raise NotFound(
        "job_not_found",
        f"There is no job {quoted(key)}. GET /jobs lists them; finished ones are "
        "forgotten after MERCER_JOB_RETENTION_SECONDS.",
    )
