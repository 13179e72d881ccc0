"""A real `mercer serve` process for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

MERCER = Path(sys.executable).with_name("mercer")
START_SECONDS = 120


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(probe, seconds=30):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"Nothing came of {probe} in {seconds} s"
        time.sleep(0.02)
    return value


def problem(response, status):
    """The problem that `response` must hold, with this `status`."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()


class Server:
    """Keeps its data and its log under `folder`, and its port across restarts.

    `prefix` is a command to run it under, such as `prlimit`.
    """

    def __init__(self, folder, env=None, args=(), prefix=()):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("MERCER_")}
        given = {name: str(value) for name, value in (env or {}).items()}
        self.env = inherited | {"MERCER_DATA_DIR": str(folder / "data")} | given
        self.data_dir = Path(self.env["MERCER_DATA_DIR"])
        self.log_path = folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [*prefix, str(MERCER), "serve", "--port", str(self.port), *args]
        key = given.get("MERCER_API_KEY")
        self.client = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=120,
            trust_env=False,
        )
        self.process = self._watchdog = None

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        self._dismiss_watchdog()
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdout=log, stderr=log, start_new_session=True
            )
        # If the test run is killed, the pipe closes and the server goes with it.
        self._watchdog = subprocess.Popen(
            ["sh", "-c", f"read line; kill -KILL -{self.process.pid}"],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        eventually(self._is_ready, START_SECONDS)
        return self

    def stop(self):
        """Shut down gracefully, and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL the server and its workers, as a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._dismiss_watchdog()

    def restart(self):
        self.stop()
        return self.start()

    def close(self):
        self.client.close()
        if self.process is not None and self.process.returncode is None:
            self.stop()
        self._dismiss_watchdog()

    def train(self, **fields):
        """The card of a model trained from these JSON fields."""
        response = self.client.post("/train", json=fields)
        assert response.status_code == 201, response.text
        return response.json()

    def predict(self, model, X, **fields):
        response = self.client.post("/predict", json={"model": model, "X": X, **fields})
        assert response.status_code == 200, response.text
        return response.json()

    def _dismiss_watchdog(self):
        if self._watchdog is not None:
            with self._watchdog:
                self._watchdog.kill()

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.client.get("/ready").is_success
        except httpx.TransportError:
            return False
