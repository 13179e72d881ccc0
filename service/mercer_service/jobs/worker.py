"""The program that a worker process runs: one task after another, for as long as its server."""

import gc
import io
import math
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import NoReturn

import joblib

from mercer.errors import LimitExceeded, MercerError
from mercer.model import Model
from mercer.monitor import Monitor
from mercer.options import TrainOptions
from mercer.warmup import warm_up
from mercer_service.errors import Crashed
from mercer_service.jobs.inputs import Training, Upload, opened
from mercer_service.jobs.messages import Outcome, Progress, Ready, Report, Task, Trouble
from mercer_service.store import Draft

_PROGRESS_SECONDS = 0.05
_CLUSTER_PATIENCE_SECONDS = 5


class _Line:
    """The connection to the server. When that closes, for whatever reason, the process ends."""

    def __init__(self, descriptor: int) -> None:
        self.tasks: SimpleQueue[tuple[Task, threading.Event]] = SimpleQueue()
        self._connection = Connection(descriptor)
        self._sending = threading.Lock()
        self._reported_at = -math.inf
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, report: Report) -> None:
        with self._sending, suppress(OSError):
            self._connection.send(report)

    def send_progress(self, fraction: float) -> None:
        if (now := time.monotonic()) - self._reported_at > _PROGRESS_SECONDS:
            self._reported_at = now
            self.send(Progress(float(fraction)))

    def send_trouble(self, message: str, error: BaseException) -> None:
        # The exception's own message is left out, because it may quote a user's rows.
        frames = "".join(traceback.format_tb(error.__traceback__))
        self.send(Trouble(message, {"exception": type(error).__name__, "traceback": frames}))

    def _listen(self) -> NoReturn:
        stop = threading.Event()
        try:
            while True:
                message = self._connection.recv()
                if isinstance(message, Task):
                    stop = threading.Event()
                    self.tasks.put((message, stop))
                else:
                    stop.set()
        finally:
            os._exit(0)


def main() -> NoReturn:
    line = _Line(int(sys.argv[1]))
    _rehearse()
    gc.freeze()
    line.send(Ready())
    while True:
        task, stop = line.tasks.get()
        line.send(_perform(task, stop.is_set, line))
        gc.collect()


def _rehearse() -> None:
    """Pay for imports and compiled code now, so that the first job is as quick as the rest."""
    warm_up()
    table = "x,label\n" + "".join(f"{x / 2},{'ab'[x // 6]}\n" for x in range(12))
    upload = Upload(io.BytesIO(table.encode()), "rehearsal.csv")
    # Limits that are set very low may refuse even this.
    with suppress(MercerError):
        Training(TrainOptions.parse({"target": "label"}), upload).fit().save(io.BytesIO())


def _perform(task: Task, should_stop: Callable[[], bool], line: _Line) -> Outcome:
    monitor = Monitor(line.send_progress, should_stop, task.time_limit)
    try:
        with opened(task.folder) as training:
            model = _fit(training, monitor, task.dask_scheduler, line)
        monitor.check()
        return Draft.write(model, task.draft)
    except MercerError as error:
        # A bare copy, because the traceback keeps the job's arrays alive.
        return type(error)(error.code, error.detail)
    except MemoryError:
        return LimitExceeded(
            "out_of_memory",
            "The machine has too little memory for this job. Send fewer rows or features, or set "
            "`approximate`.",
        )
    except Exception as error:
        line.send_trouble("A job crashed", error)
        return Crashed(
            "internal_error", "The job failed unexpectedly. The server's log says where."
        )


def _fit(training: Training, monitor: Monitor, scheduler: str | None, line: _Line) -> Model:
    """Fan out over the cluster if there is one. Without it the answer is the same, only later."""
    if scheduler and (training.options.cv or training.options.tune):
        try:
            return _fit_on_cluster(training, monitor, scheduler)
        except (MercerError, MemoryError):
            raise
        except Exception as error:
            line.send_trouble("The Dask cluster failed, so the job runs on this machine", error)
    return training.fit(monitor)


def _fit_on_cluster(training: Training, monitor: Monitor, scheduler: str) -> Model:
    from distributed import Client

    patience = _CLUSTER_PATIENCE_SECONDS
    with (
        Client(scheduler, timeout=patience),  # type: ignore[no-untyped-call]
        joblib.parallel_config(backend="dask", wait_for_workers_timeout=patience),
    ):
        return training.fit(monitor)
