"""The jobs of one server process: accepting them, running them and tidying up after them."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from uuid import uuid4

from mercer.errors import LimitExceeded, MercerError
from mercer_service.errors import Busy, Conflict, DiskFull, Unavailable
from mercer_service.jobs.inputs import Inputs, Training
from mercer_service.jobs.queue import Queue
from mercer_service.jobs.records import UNFINISHED, Job, State
from mercer_service.jobs.runner import Ending, Runner
from mercer_service.settings import Settings
from mercer_service.store import Page, Store, Version
from mercer_service.store.references import require_name
from mercer_service.store.routine import repeat

_POLL_SECONDS = 0.2
_SWEEP_SECONDS = 30
# An input with no job is from a crash, unless a replica is still writing it.
_ORPHAN_SECONDS = 3600


class Jobs:
    """Every method may be called from any thread, and all but `run` block."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._queue = Queue(settings, store)
        self._inputs = Inputs(settings.data_dir.absolute() / "jobs")
        self._waiters: dict[str, Future[Ending]] = {}
        self._runners: list[Runner] = []
        self._sweeper: threading.Thread | None = None
        self._stopping = threading.Event()

    def start(self) -> None:
        """Start the worker processes. Jobs that come before they are warm wait in the queue."""
        settings = self._settings
        self._runners = [
            Runner(self._queue, self._inputs, settings.dask_scheduler, self._tell, self._stopping)
            for _ in range(settings.job_workers)
        ]
        pause = min(_SWEEP_SECONDS, settings.job_retention_seconds)
        self._sweeper = repeat(self._sweep, pause, self._stopping)

    def stop(self) -> None:
        """Put running jobs back in the queue, and end the workers."""
        self._stopping.set()
        for runner in self._runners:
            runner.wake()
        for runner in self._runners:
            runner.join()
        if self._sweeper is not None:
            self._sweeper.join()

    def submit(self, training: Training, name: str | None = None) -> Job:
        """Queue a job that will survive any crash from the moment that this returns."""
        return self._submit(uuid4().hex, training, name, durable=True)

    async def run(self, training: Training, name: str | None = None) -> Version:
        """Queue a job and wait for its model. The job goes on if the caller stops waiting."""
        job_id = uuid4().hex
        self._waiters[job_id] = waiter = Future[Ending]()
        try:
            # The answer acknowledges the model, so the input need not reach the disk before it.
            await asyncio.to_thread(self._submit, job_id, training, name, durable=False)
            ending = await self._wait(job_id, asyncio.wrap_future(waiter))
        finally:
            self._waiters.pop(job_id, None)
        if isinstance(ending, MercerError):
            raise ending
        return ending

    def get(self, key: str) -> Job:
        """The job with this id, or the newest for a model of this name."""
        return self._queue.get(key)

    def page(self, limit: int, offset: int = 0, state: State | None = None) -> Page[Job]:
        """Jobs, newest first."""
        return self._queue.page(limit, offset, state)

    def counts(self) -> dict[State, int]:
        """The jobs in each state, over all replicas."""
        return self._queue.counts()

    def cancel(self, key: str) -> Job:
        """End a job. One that has already ended stays as it is."""
        job = self._queue.cancel(key)
        self._inputs.remove(job.id)
        return job

    def _submit(self, job_id: str, training: Training, name: str | None, *, durable: bool) -> Job:
        name = f"model-{job_id[:10]}" if name is None else name
        require_name(name)
        time_limit = self._time_limit(training.options.time_limit)
        self._queue.require_room()
        self._inputs.save(job_id, training, durable=durable)
        try:
            job = self._queue.add(job_id, name, time_limit)
        except (Busy, DiskFull, Unavailable):
            self._inputs.remove(job_id)
            raise
        if runner := next((runner for runner in self._runners if runner.is_idle), None):
            runner.wake()
        return job

    async def _wait(self, job_id: str, ending: asyncio.Future[Ending]) -> Ending:
        try:
            while not (await asyncio.wait([ending], timeout=_POLL_SECONDS))[0]:
                await asyncio.to_thread(self._look_for_end, job_id)
        except asyncio.CancelledError:
            # Only a shutdown cancels a request, and its client must not just send the job again.
            return Unavailable(
                "shutting_down",
                f"The server is shutting down. Job {job_id} stays in the queue and will run again: "
                f"follow it at GET /jobs/{job_id}.",
            )
        return ending.result()

    def _time_limit(self, asked: float | None) -> float:
        allowed = self._settings.max_time_limit
        if asked is None:
            return self._settings.time_limit
        if asked > allowed:
            raise LimitExceeded(
                "over_limit",
                f"`time_limit` is {asked:g} seconds, and the limit is {allowed:g}. "
                "Ask for less, or raise MERCER_MAX_TIME_LIMIT.",
            )
        return asked

    def _tell(self, job_id: str, ending: Ending) -> None:
        if waiter := self._waiters.pop(job_id, None):
            waiter.set_result(ending)

    def _look_for_end(self, job_id: str) -> None:
        """Ask the catalogue, in case another process has ended the job."""
        with suppress(Unavailable):
            job = self._queue.get(job_id)
            if job.state not in UNFINISHED:
                detail = f"{job.name}@{job.version} was trained, and has already been deleted."
                self._tell(job_id, job.error or job.model or Conflict("model_deleted", detail))

    def _sweep(self) -> None:
        """Remove what crashes have left behind, and the records of jobs that ended long ago."""
        ages = self._inputs.ages()
        states = self._queue.states(list(ages))
        for job_id, age in ages.items():
            if states[job_id] not in UNFINISHED if job_id in states else age > _ORPHAN_SECONDS:
                self._inputs.remove(job_id)
        self._store.empty_trash()
        self._queue.forget_old()
