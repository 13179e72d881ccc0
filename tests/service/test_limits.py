"""Each limit at its value and just past it, on servers that a huge allocation would fail."""

import gzip
import http.client
import io
import json
import shutil
import zlib
from contextlib import closing

import numpy as np
import openpyxl
import psutil
import pytest

from tests.service.harness import Server, eventually, problem
from tests.service.samples import LINE, npy_part

MEMORY_CAP = ["prlimit", f"--data={3 * 2**30}"]
LIMITS = {
    "max_body_bytes": 400_000,
    "max_rows": 1000,
    "max_columns": 30,
    "max_classes": 4,
    "max_width": 50,
    "max_string_length": 40,
    "max_kernel_depth": 3,
    "max_kernel_parts": 6,
    "max_subsequence_length": 20,
    "max_graph_rows": 30,
    "max_map_terms": 12,
    "max_matrix_work": 9_000_000,
    "max_grid_size": 3,
    "max_matrix_cells": 100_000,
    "max_trial_rows": 20,
    "trial_time_limit": 30,
    "max_time_limit": 5000,
}

pytestmark = pytest.mark.skipif(not shutil.which("prlimit"), reason="prlimit caps the memory")


def capped(tmp_path_factory, **limits):
    env = {f"MERCER_{name.upper()}": value for name, value in limits.items()}
    return closing(Server(tmp_path_factory.mktemp("capped"), env, prefix=MEMORY_CAP))


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    with capped(tmp_path_factory, job_workers=1, **LIMITS) as server:
        yield server.start()


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    """The default limits, but for memory."""
    with capped(tmp_path_factory, job_workers=1, max_memory_bytes=2**28) as server:
        yield server.start()


def rows(count, width=1):
    return np.random.default_rng(0).random((count, width)).round(3).tolist()


def train(count=6, classes=2, **fields):
    return "/train", {"json": {"X": rows(count), "y": [i % classes for i in range(count)]} | fields}


def kernel(spec, X, **fields):
    return "/kernel", {"json": {"kernel": spec, "X": X} | fields}


def nested(depth):
    return "linear" if depth == 1 else {"type": "sum", "kernels": [nested(depth - 1), "linear"]}


def padded(size):
    return json.dumps({"kernel": "linear", "X": [1]}).ljust(size).encode()


def encoded(encoding, content):
    return "/kernel", {"content": content, "headers": {"Content-Encoding": encoding}}


def taylor_map(terms):
    fields = {"kernel": "rbf", "X": rows(2), "order": terms - 1}
    return "/kernel/feature-map", {"json": fields}


REQUESTS = [
    ("max_body_bytes", lambda n: ("/kernel", {"content": padded(n)})),
    ("max_body_bytes", lambda n: ("/kernel", {"content": iter([padded(n)])})),
    ("max_body_bytes", lambda n: encoded("gzip", gzip.compress(padded(n)))),
    ("max_body_bytes", lambda n: encoded("deflate", zlib.compress(padded(n)))),
    (
        "max_body_bytes",
        lambda n: ("/columns", {"files": {"X": ("a.json.gz", gzip.compress(b"[[1]]".ljust(n)))}}),
    ),
    ("max_rows", train),
    ("max_rows", lambda n: ("/columns", {"files": {"X": ("a.csv", b"a\n" + b"1\n" * n)}})),
    ("max_rows", lambda n: ("/columns", {"files": {"X": npy_part(np.ones((n, 1)))}})),
    ("max_columns", lambda n: kernel("linear", [{f"c{i}": 1 for i in range(n)}])),
    ("max_classes", lambda n: train(20, classes=n)),
    ("max_width", lambda n: ("/columns", {"files": {"X": ("a.libsvm", f"1 {n}:1\n")}})),
    ("max_string_length", lambda n: kernel("spectrum", ["a" * n])),
    ("max_kernel_depth", lambda n: kernel(nested(n), [1])),
    ("max_kernel_parts", lambda n: kernel({"type": "sum", "kernels": ["rbf"] * (n - 1)}, rows(2))),
    ("max_subsequence_length", lambda n: kernel("subsequence", ["a" * n])),
    ("max_graph_rows", lambda n: train(n, kernel="manifold")),
    ("max_map_terms", taylor_map),
    ("max_grid_size", lambda n: train(20, tune={"C": list(range(1, n + 1))})),
    ("max_trial_rows", lambda n: train(n, store=False)),
    ("trial_time_limit", lambda n: train(store=False, time_limit=n)),
    ("max_time_limit", lambda n: train(time_limit=n)),
]


def assert_over(response, limit):
    assert f"MERCER_{limit.upper()}" in problem(response, 413)["detail"]


@pytest.mark.parametrize(("limit", "request_of"), REQUESTS, ids=[name for name, _ in REQUESTS])
def test_a_limit_admits_its_value_and_refuses_one_more(tight, limit, request_of):
    path, at = request_of(LIMITS[limit])
    _, past = request_of(LIMITS[limit] + 1)

    admitted = tight.client.post(path, **at)

    assert admitted.is_success, admitted.text
    assert_over(tight.client.post(path, **past), limit)


def test_a_matrix_is_limited_in_cells(tight):
    def post(height):
        path, sent = kernel("linear", rows(height), Y=rows(500))
        return tight.client.post(path, **sent)

    assert post(200).is_success
    assert_over(post(201), "max_matrix_cells")


def test_a_factorisation_is_limited_in_work(tight):
    def post(size):
        return tight.client.post(
            "/gram/psd", json={"kernel": "rbf", "X": rows(size), "repair": "clip"}
        )

    assert post(144).is_success
    assert_over(post(145), "max_matrix_work")


def test_a_workbook_is_measured_once_inflated(tight):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for _ in range(900):
        book.active.append([1.25] * 20)
    book.save(file)
    assert file.tell() < LIMITS["max_body_bytes"]

    response = tight.client.post("/columns", files={"X": ("a.xlsx", file.getvalue())})

    assert_over(response, "max_body_bytes")


def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(roomy):
    with closing(http.client.HTTPConnection("127.0.0.1", roomy.port, timeout=30)) as connection:
        connection.request("POST", "/train", headers={"Content-Length": str(2**30 + 1)})

        assert connection.getresponse().status == 413


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/kernel", {"kernel": "rbf", "X": rows(20_001)}),
        ("/kernel", {"kernel": "rbf", "X": rows(19_000)}),
        ("/gram/psd", {"kernel": "rbf", "X": rows(19_000)}),
        ("/kernel/feature-map", {"kernel": {"type": "poly", "degree": 30}, "X": rows(1, 100)}),
        ("/train", LINE | {"tune": {"C": list(range(1, 1001)), "gamma": list(range(1, 1001))}}),
        ("/kernel", {"kernel": "linear", "X": [[]] * 2_000_000}),
    ],
)
def test_a_small_request_for_a_huge_result_is_refused_by_estimate(roomy, path, fields):
    assert problem(roomy.client.post(path, json=fields), 413)["code"] == "over_limit"
    assert roomy.client.get("/ready").is_success


def test_uploads_share_a_budget_that_is_freed_when_they_end(roomy):
    def post():
        return roomy.client.post("/kernel", content=padded(2**24))

    with closing(http.client.HTTPConnection("127.0.0.1", roomy.port, timeout=30)) as stalled:
        stalled.request("POST", "/kernel", b" " * (2**26 - 2**20), {"Content-Length": str(2**26)})
        busy = eventually(lambda: (response := post()).is_error and response)

    assert problem(busy, 503)["code"] == "server_busy"
    assert busy.headers["retry-after"]
    eventually(lambda: post().is_success)


@pytest.mark.parametrize("field", ["gram", "misspelt"])
def test_refused_uploads_do_not_pile_up_in_memory(roomy, field):
    part = npy_part(np.ones((2**12, 1280)))
    process = psutil.Process(roomy.process.pid)

    def memory_after(requests):
        for _ in range(requests):
            problem(roomy.client.post("/gram/psd", files={field: part}), 422)
        return process.memory_info().rss

    before = memory_after(1)

    assert memory_after(4) < before + 2 * len(part[1])
