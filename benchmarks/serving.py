"""Over HTTP: `/predict` beside a plain FastAPI app, and other routes beside the work they do.

Mercer runs with its key, its metrics and its request log on. Throughput needs `wrk`.
"""

import http.client
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import joblib
import numpy as np
import pandas as pd
import psutil
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mercer
from benchmarks import wrk
from benchmarks.datasets import Split
from benchmarks.harness import MERCER, Options, Result, Timing, best_of
from mercer.tables import read_table
from tests.service.harness import Server, eventually, free_port
from tests.service.samples import npy_part

KEY = "benchmark"
LOAD_SECONDS = 4
PLAIN = "FastAPI + scikit-learn"


def run(options: Options) -> Iterator[Result]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        with closing(Server(folder, {"MERCER_API_KEY": KEY})) as server:
            _wait_for_warm_workers(server.start())
            yield from _predictions(server, folder, options)
            yield from _trainings(server, options)
            yield from _matrices(server, options)


def _wait_for_warm_workers(server: Server) -> None:
    """They go on loading after the server is ready, and would take the first case's cores."""
    workers = psutil.Process(server.process.pid).children
    eventually(lambda: all(worker.cpu_percent(0.2) < 10 for worker in workers()))


def _predictions(server: Server, folder: Path, options: Options) -> Iterator[Result]:
    sizes = {"predict, 1 row": 1, "predict, 1,000 rows": 1000}
    if not (cases := list(filter(options.wants, sizes))):
        return
    table = pd.read_csv(options.file("spam.csv"))
    labels = table.pop("label").to_numpy(str)
    spam = Split.of(table.to_numpy(float), labels)
    server.train(name="spam", X=spam.X.tolist(), y=spam.y.tolist(), C=10)
    with _plain_app(make_pipeline(StandardScaler(), SVC(C=10)).fit(spam.X, spam.y), folder) as url:
        urls = {MERCER: server.url, PLAIN: url}
        scores = {side: _accuracy(server.client, urls[side], spam) for side in urls}
        for case in cases:
            rows = np.resize(spam.X_test, (sizes[case], spam.X.shape[1]))
            body = json.dumps({"model": "spam", "X": rows.tolist()})
            timings = {
                side: Timing(1 / _requests_per_second(urls[side], body), scores[side])
                for side in urls
            }
            yield Result(
                f"Serving spam: time per request at {wrk.CONNECTIONS} connections", case, timings
            )


@contextmanager
def _plain_app(model: Any, folder: Path) -> Iterator[str]:
    joblib.dump(model, folder / "plain.joblib")
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.plain_app:create_app"]
    command += ["--port", str(port), "--log-level", "warning"]
    url = f"http://127.0.0.1:{port}"
    env = os.environ | {"MODEL_FILE": str(folder / "plain.joblib")}
    with subprocess.Popen(command, env=env) as process:
        try:
            eventually(lambda: _answers(url))
            yield url
        finally:
            process.terminate()


def _answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/docs", trust_env=False).is_success
    except httpx.TransportError:
        return False


def _accuracy(client: httpx.Client, url: str, spam: Split) -> float:
    answer = client.post(f"{url}/predict", json={"model": "spam", "X": spam.X_test.tolist()})
    return float(np.mean(answer.json()["predictions"] == spam.y_test))


def _requests_per_second(url: str, body: str) -> float:
    load = wrk.post(f"{url}/predict", body, KEY, LOAD_SECONDS)
    # This waits behind the requests that wrk left queued, so that they slow no one else.
    eventually(lambda: _answers(url))
    return load.requests_per_second


def _trainings(server: Server, options: Options) -> Iterator[Result]:
    for name, target in [("spam", "label"), ("letter", "label"), ("adult", "income")]:
        if options.wants(case := f"train, {name}.csv"):
            timings = _training(server, options.file(f"{name}.csv").read_bytes(), target)
            yield Result("/train with a CSV, beside the library's read and fit", case, timings)


def _training(server: Server, content: bytes, target: str) -> dict[str, Timing]:
    def in_library() -> mercer.Model:
        return mercer.train(read_table(content, "rows.csv"), target=target)

    form = {"data": {"target": target}, "files": {"X": ("rows.csv", content)}}
    server.client.post("/train", **form).raise_for_status()
    in_library()
    return {
        MERCER: Timing(_timed(server, "/train", **form)[0]),
        "the library": Timing(best_of(in_library, budget=2)[0]),
    }


def _matrices(server: Server, options: Options) -> Iterator[Result]:
    title = "4,000-row matrices as .npy over HTTP, beside one call in NumPy or scikit-learn"
    X = np.random.default_rng(0).normal(size=(4000, 20))
    if options.wants(case := "/gram/psd"):
        gram = rbf_kernel(X)
        ours, answer = _timed(server, "/gram/psd", files={"gram": npy_part(gram)})
        assert json.loads(answer)["is_psd"]
        peer, _ = best_of(lambda: np.linalg.eigvalsh(gram))
        yield Result(title, case, {MERCER: Timing(ours), "in process": Timing(peer)})
    if options.wants(case := "/kernel"):
        ours, answer = _timed(
            server,
            "/kernel",
            data={"kernel": '{"type": "rbf", "gamma": 0.05}'},
            files={"X": npy_part(X)},
            headers={"Accept": "application/x-npy"},
        )
        peer, matrix = best_of(lambda: rbf_kernel(X, gamma=0.05))
        np.testing.assert_allclose(np.load(io.BytesIO(answer)), matrix, atol=1e-12)
        yield Result(title, case, {MERCER: Timing(ours), "in process": Timing(peer)})


def _timed(server: Server, path: str, **content: Any) -> tuple[float, bytes]:
    """httpx only encodes the form, since it would take longer to send than the server to answer."""
    form = server.client.build_request("POST", path, **content)
    body = form.read()

    def post() -> bytes:
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request("POST", path, body, dict(form.headers))
            answer = connection.getresponse()
            assert answer.status < 300, answer.read()
            return answer.read()

    return best_of(post, budget=2)
