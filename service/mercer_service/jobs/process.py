"""A worker process, as its server holds it."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from mercer_service.jobs.messages import Outcome, Report, Stop, Task

_PROGRAM = "from mercer_service.jobs.worker import main; main()"
_NICENESS = 10
_STOP_SECONDS = 0.75


class WorkerDied(Exception):
    """The process has ended."""


class WorkerProcess:
    """Started at once, and below its server in priority for both the CPU and memory."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for the server, which first puts its jobs back.
            )
        pid = self._process.pid
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
        with suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def send(self, message: Task | Stop) -> None:
        try:
            self._connection.send(message)
        except OSError:
            raise WorkerDied from None

    def receive(self, timeout: float) -> Report | None:
        try:
            report: Report | None = (
                self._connection.recv() if self._connection.poll(max(timeout, 0)) else None
            )
        except (EOFError, OSError):
            raise WorkerDied from None
        return report

    def interrupt(self) -> None:
        """End the present task: by asking, which keeps the process warm, and then by force."""
        deadline = time.monotonic() + _STOP_SECONDS
        with suppress(WorkerDied):
            self.send(Stop())
            while (left := deadline - time.monotonic()) > 0:
                if isinstance(self.receive(left), Outcome):
                    return
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()
