"""A server under strain: prediction latency while it tunes, then errors and memory in a long run.

The mixed load lasts five minutes, or for `--cap` seconds. The latency case needs `wrk`.
"""

import itertools
import json
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

from benchmarks import wrk
from benchmarks.harness import Options, Result
from benchmarks.report import markdown
from tests.service.harness import Server, eventually

_KEY = "a-key-for-this-benchmark"
_SOAK_SECONDS = 300
_LATENCY_SECONDS = 10
_PERIODS = 5


def run(options: Options) -> Iterable[Result]:
    with (
        TemporaryDirectory() as folder,
        closing(Server(Path(folder), {"MERCER_API_KEY": _KEY})) as server,
    ):
        load = _Load(server.start(), options)
        if options.wants("latency"):
            print(_latency(load), end="\n\n", flush=True)
        if options.wants("mixed"):
            print(_mixed(load, options.cap or _SOAK_SECONDS), end="\n\n", flush=True)
    return []


class _Load:
    """The things that a team does with a server. Each raises unless it gets the right status."""

    def __init__(self, server: Server, options: Options) -> None:
        self.server, self.client = server, server.client
        self.spam = options.file("spam.csv").read_bytes()
        self.adult = options.file("adult.csv").read_bytes()
        self.rows = np.loadtxt(
            self.spam.splitlines(), delimiter=",", skiprows=1, usecols=range(57), max_rows=1000
        ).tolist()
        self.live = 0
        self.promote()

    def train(self, content: bytes, **fields: str) -> dict:
        response = self.client.post("/train", data=fields, files={"X": ("rows.csv", content)})
        return response.raise_for_status().json()

    def promote(self) -> None:
        """Train a version, move the alias to it, and delete the one before."""
        version = self.train(self.spam, name="spam", target="label")["version"]
        self.client.put("/models/spam/aliases/live", json={"version": version}).raise_for_status()
        if self.live:
            self.client.delete(f"/models/spam@{self.live}").raise_for_status()
        self.live = version

    def start_tuning(self) -> str:
        job = self.train(self.adult, target="income", tune="true", wait="false")["id"]
        eventually(lambda: self.client.get(f"/jobs/{job}").json()["progress"] > 0, 120)
        return job

    def tune_and_cancel(self) -> None:
        self.client.post(f"/jobs/{self.start_tuning()}/cancel").raise_for_status()
        time.sleep(1)

    def predict_one(self) -> None:
        self.server.predict("spam@live", self.rows[:1])

    def predict_many(self) -> None:
        self.server.predict("spam", self.rows, scores=True)

    def check_psd(self) -> None:
        request = {"kernel": "rbf", "X": self.rows[:200]}
        self.client.post("/gram/psd", json=request).raise_for_status()

    def send_bad_input(self) -> None:
        response = self.client.post("/train", json={"X": [[1, 2], [3]], "y": [0, 1]})
        assert response.status_code == 422, response.text

    def look_around(self) -> None:
        for path in "/models", "/jobs", "/metrics", "/ready":
            self.client.get(path).raise_for_status()


def _latency(load: _Load) -> str:
    body = json.dumps({"model": "spam", "X": load.rows[:1]})
    loads = {"idle": wrk.post(f"{load.server.url}/predict", body, _KEY, _LATENCY_SECONDS)}
    job = load.start_tuning()
    loads["tuning adult"] = wrk.post(f"{load.server.url}/predict", body, _KEY, _LATENCY_SECONDS)
    if load.client.post(f"/jobs/{job}/cancel").json()["state"] != "cancelled":
        raise SystemExit("The tuning ended before the measurement did.")
    rows = [[case, f"{rate:,.0f}", p50, p99] for case, (rate, p50, p99) in loads.items()]
    title = f"One-row /predict, {wrk.CONNECTIONS} connections"
    return markdown([title, "Requests a second", "p50", "p99"], rows)


def _mixed(load: _Load, seconds: float) -> str:
    pauses = {
        load.predict_one: 0.0,
        load.predict_many: 0.1,
        load.check_psd: 0.2,
        load.promote: 0.1,
        load.tune_and_cancel: 0.0,
        load.send_bad_input: 0.2,
        load.look_around: 0.2,
    }
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(len(pauses)) as pool:
        tallies = pool.map(_repeat, pauses, pauses.values(), itertools.repeat(end))
        memory = [_memory(load.server, seconds / _PERIODS) for _ in range(_PERIODS)]
        counts = [
            [action.__name__.replace("_", " "), f"{tally['done']:,}", f"{tally['errors']:,}"]
            for action, tally in zip(pauses, tallies, strict=True)
        ]
    periods = [
        [f"{(index + 1) * seconds / _PERIODS:.0f} s", f"{own:.0f}", f"{workers:.0f}"]
        for index, (own, workers) in enumerate(memory)
    ]
    return "\n\n".join(
        [
            markdown([f"Mixed load for {seconds:.0f} s", "Done", "Errors"], counts),
            markdown(["Median memory up to", "Server (MB)", "Workers (MB)"], periods),
        ]
    )


def _repeat(action: Callable[[], None], pause: float, end: float) -> Counter[str]:
    tally: Counter[str] = Counter()
    while time.monotonic() < end:
        try:
            action()
        except (AssertionError, httpx.HTTPError) as error:
            print(f"{action.__name__}: {error}")
            tally["errors"] += 1
        else:
            tally["done"] += 1
        time.sleep(pause)
    return tally


def _memory(server: Server, seconds: float) -> list[float]:
    """The median resident megabytes of the server, and of its workers, over the coming seconds."""
    process, samples = psutil.Process(server.process.pid), []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        try:
            workers = sum(child.memory_info().rss for child in process.children())
        except psutil.NoSuchProcess:
            continue
        samples.append((process.memory_info().rss, workers))
        time.sleep(0.25)
    return (np.median(samples, axis=0) / 1e6).tolist()
