"""Takes jobs from the queue, one at a time, and sees each through a worker process."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from mercer.errors import InvalidInput, MercerError
from mercer_service.errors import Crashed, DiskFull, Unavailable
from mercer_service.jobs.inputs import Inputs
from mercer_service.jobs.messages import Outcome, Progress, Ready, Task, Trouble
from mercer_service.jobs.process import WorkerDied, WorkerProcess
from mercer_service.jobs.queue import Lease, Queue
from mercer_service.store import Draft, Version
from mercer_service.store.routine import repeat

Ending: TypeAlias = Version | MercerError

log = logging.getLogger(__name__)

_BEAT_SECONDS = 0.25
# A fit keeps to its own time limit. One that is this far past it is stuck in a long call.
_OVERTIME_SECONDS = 2


class Runner:
    """A thread and its worker process. `on_end` hears how each job ended, with no polling."""

    def __init__(
        self,
        queue: Queue,
        inputs: Inputs,
        dask_scheduler: str | None,
        on_end: Callable[[str, Ending], None],
        stopping: threading.Event,
    ) -> None:
        self._queue = queue
        self._inputs = inputs
        self._dask_scheduler = dask_scheduler
        self._on_end = on_end
        self._stopping = stopping
        self._work_arrived = threading.Event()
        self._worker: WorkerProcess | None = None
        self.is_idle = False
        self._thread = repeat(self._step, 0, stopping)

    def wake(self) -> None:
        self.is_idle = False
        self._work_arrived.set()

    def join(self) -> None:
        self._thread.join()
        if self._worker is not None:
            self._worker.kill()

    def _step(self) -> None:
        worker = self._warm_worker()
        if self._stopping.is_set():
            return
        self._work_arrived.clear()
        self.is_idle = True
        lease = self._queue.claim()
        if lease is None:
            self._work_arrived.wait(_BEAT_SECONDS)
            return
        self.is_idle = False
        log.info("Job started", extra={"job": lease.job_id})
        ending = self._run(lease, worker)
        if ending is not None:
            self._inputs.remove(lease.job_id)
            self._on_end(lease.job_id, ending)
            code = "succeeded" if isinstance(ending, Version) else ending.code
            log.info("Job ended", extra={"job": lease.job_id, "outcome": code})

    def _run(self, lease: Lease, worker: WorkerProcess) -> Ending | None:
        """Make one attempt, and record how the job ended, if it did.

        If the catalogue is down by then, the lease lapses and the job runs again.
        """
        try:
            outcome = self._attend(lease, worker)
        except WorkerDied:
            worker.kill()
            log.warning("A worker died", extra={"job": lease.job_id, "exit_code": worker.exit_code})
            return self._queue.retry(lease)
        except BaseException:
            worker.kill()
            raise
        if isinstance(outcome, Draft):
            return self._publish(lease, outcome)
        return None if outcome is None else self._fail(lease, outcome)

    def _warm_worker(self) -> WorkerProcess:
        if self._worker is not None:
            if self._worker.exit_code is None:
                return self._worker
            self._worker.kill()
        self.is_idle = False
        self._worker = worker = WorkerProcess()
        try:
            while not (self._stopping.is_set() or isinstance(worker.receive(_BEAT_SECONDS), Ready)):
                pass
        except WorkerDied:
            # It is still handed a job, so that jobs fail with a reason instead of waiting for ever.
            worker.kill()
            log.error("A worker died as it started", extra={"exit_code": worker.exit_code})
            self._stopping.wait(1)
        return worker

    def _attend(self, lease: Lease, worker: WorkerProcess) -> Outcome | None:
        """Run the job to its outcome, or to None if it stops being ours."""
        folder = self._inputs.folder(lease.job_id)
        draft = folder / f"{lease.token}.draft"
        worker.send(Task(folder, draft, lease.time_limit, self._dask_scheduler))
        deadline = time.monotonic() + lease.time_limit + _OVERTIME_SECONDS
        progress = 0.0
        while True:
            next_beat = time.monotonic() + _BEAT_SECONDS
            while report := worker.receive(next_beat - time.monotonic()):
                if isinstance(report, Outcome):
                    return report
                if isinstance(report, Progress):
                    progress = report.fraction
                elif isinstance(report, Trouble):
                    log.error(report.message, extra={"job": lease.job_id, **report.cause})
            if self._stopping.is_set():
                worker.kill()
                self._queue.put_back(lease)
                return None
            if not self._renew(lease, progress):
                worker.interrupt()
                return None
            if time.monotonic() > deadline:
                worker.kill()
                return _out_of_time(lease.time_limit)

    def _renew(self, lease: Lease, progress: float) -> bool:
        """False if the lease is known to be lost. While the catalogue is down, work goes on."""
        with suppress(DiskFull, Unavailable):
            return self._queue.renew(lease, progress)
        return True

    def _publish(self, lease: Lease, draft: Draft) -> Ending | None:
        try:
            return self._queue.publish(lease, draft)
        except DiskFull as error:
            return self._fail(lease, error)
        except OSError:
            log.exception("A model could not be stored", extra={"job": lease.job_id})
            detail = "The model could not be stored. The server's log has the cause."
            return self._fail(lease, Crashed("internal_error", detail))

    def _fail(self, lease: Lease, error: MercerError) -> MercerError | None:
        try:
            return error if self._queue.fail(lease, error) else None
        except DiskFull:
            # Removing the input makes room, and keeps a job that was reported failed from running.
            self._inputs.remove(lease.job_id)
            with suppress(DiskFull):
                self._queue.fail(lease, error)
            return error


def _out_of_time(limit: float) -> InvalidInput:
    return InvalidInput(
        "not_converged",
        f"The job was stopped at its time limit of {limit:g} s. Raise `time_limit`, send fewer "
        "rows, or set `approximate`.",
    )
