"""Approximate fits of generated rows over HTTP, beside scikit-learn's Nystroem and LinearSVC.

Mercer's time is the whole request, upload included, and its memory is the peak of the server and
its workers together. Both sides get the same rows, γ, C and number of landmarks.
"""

import io
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.arena import Arena, Contender, Watch
from benchmarks.harness import MERCER, Options, Result, Timing
from tests.service.harness import Server

TABLE = "Approximate training"
PEER = "Nystroem + LinearSVC"
FEATURES = 20
GAMMA = 1 / FEATURES
TEST_ROWS = 100_000
PEER_MOST_LANDMARKS = 500
"""The peer holds 24 bytes for each row and landmark: 12 GB at a million rows."""


def run(options: Options) -> Iterator[Result]:
    for landmarks in (500, 1000):
        for rows in (100_000, 1_000_000):
            case = f"{rows:,} rows, {landmarks:,} landmarks"
            if not options.wants(case):
                continue
            timings = {MERCER: _train_over_http(rows, landmarks)}
            if landmarks <= PEER_MOST_LANDMARKS:
                with Arena(options.cap or 900) as arena:
                    peer = Contender(PEER, _train_peer, (rows, landmarks))
                    for result in arena.compare(case, [peer], memory=True):
                        timings |= result.timings
            yield Result(TABLE, case, timings)


def curved(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian rows, labelled by a noisy surface that mixes a sphere, a saddle and a wave."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, FEATURES))
    surface = ((X[:, :5] ** 2).sum(axis=1) - 4.5) / 2 + X[:, 5] * X[:, 6] + np.sin(2 * X[:, 7])
    return X, (surface + 0.3 * random.standard_normal(rows) > 0).astype(np.int64)


def _train_peer(watch: Watch, rows: int, landmarks: int) -> None:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    X, y = curved(rows, seed=0)
    features = Nystroem(gamma=GAMMA, n_components=landmarks, random_state=0)
    model = watch.time(TABLE, lambda: make_pipeline(features, LinearSVC()).fit(X, y))
    watch.score(model.score(*curved(TEST_ROWS, seed=1)))


def _train_over_http(rows: int, landmarks: int) -> Timing:
    kernel = f'{{"type": "rbf", "gamma": {GAMMA}}}'
    fields = {"name": "large", "kernel": kernel, "scale": "none", "approximate": str(landmarks)}
    with tempfile.TemporaryDirectory() as folder, closing(Server(Path(folder))) as server:
        server.start()

        def post(route: str, data: dict[str, str], files: dict[str, tuple[str, bytes]]) -> dict:
            return server.client.post(route, data=data, files=files).raise_for_status().json()

        post("/train", fields, _files(2000, seed=2))  # Waits for the worker to start.
        files = _files(rows, seed=0)
        with ThreadPoolExecutor(1) as pool:
            start, peak = time.perf_counter(), 0
            request = pool.submit(post, "/train", fields, files)
            while not wait([request], timeout=0.05).done:
                peak = max(peak, _resident_bytes(server.process.pid))
            seconds = time.perf_counter() - start
            request.result()
        answer = post("/evaluate", {"model": "large"}, _files(TEST_ROWS, seed=1))
    return Timing(seconds, answer["metrics"]["accuracy"], peak_bytes=peak)


def _files(rows: int, seed: int) -> dict[str, tuple[str, bytes]]:
    files = {}
    for field, array in zip("Xy", curved(rows, seed), strict=True):
        content = io.BytesIO()
        np.save(content, array)
        files[field] = (f"{field}.npy", content.getvalue())
    return files


def _resident_bytes(pid: int) -> int:
    """The memory of a process and its descendants."""
    parent, total = psutil.Process(pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total
