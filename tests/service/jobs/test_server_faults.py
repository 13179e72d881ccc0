"""Servers that stop, crash or run out of disk."""

import itertools
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest

import mercer
from tests.service.harness import Server, eventually, problem
from tests.service.operations import (
    QUERY,
    blobs,
    ended,
    endless,
    frozen_worker,
    is_gone,
    noise,
    progressing,
    running,
    scores,
    submit,
    workers,
)

KILLS = 30


class Ledger:
    """What clients have been told. Each training has its own number of rows, to know it by."""

    def __init__(self):
        self.rows = itertools.count(20)
        self.models, self.jobs, self.deleted = {}, {}, []

    def train(self, server):
        rows = next(self.rows)
        version = server.train(name="m", **blobs(rows))["version"]
        assert self.models.setdefault(version, rows) == rows
        return version

    def submit(self, server):
        rows = next(self.rows)
        self.jobs[submit(server, name="m", **blobs(rows))] = rows

    def delete(self, server):
        version = self.train(server)
        del self.models[version]
        server.client.delete(f"/models/m@{version}").raise_for_status()
        self.deleted.append(version)


def until_it_dies(action, server):
    with suppress(httpx.TransportError):
        while True:
            action(server)
            time.sleep(0.01)


def kill_repeatedly(server, ledger, seeds):
    for seed in seeds:
        ledger.train(server.start())
        with ThreadPoolExecutor(3) as pool:
            actions = ledger.train, ledger.submit, ledger.delete
            clients = [pool.submit(until_it_dies, action, server) for action in actions]
            time.sleep(random.Random(seed).uniform(0, 0.25))
            server.kill()
        for client in clients:
            client.result()


def test_nothing_acknowledged_is_lost_or_doubled_by_sigkill(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    env = {
        "MERCER_DATA_DIR": data,
        "MERCER_JOB_WORKERS": 1,
        "MERCER_JOB_LEASE_SECONDS": 1,
        "MERCER_JOB_ATTEMPTS": KILLS + 1,
    }
    ledger = Ledger()
    # Two servers on one folder take half the time, and take up each other's jobs.
    with (
        closing(Server(tmp_path_factory.mktemp("server"), env)) as server,
        closing(Server(tmp_path_factory.mktemp("server"), env)) as twin,
        ThreadPoolExecutor(2) as pool,
    ):
        seeds = range(0, KILLS, 2), range(1, KILLS, 2)
        list(pool.map(kill_repeatedly, (server, twin), (ledger, ledger), seeds))
        server.start()
        jobs = [ended(server, job["id"]) for job in everything(server, "/jobs", "jobs")]
        cards = everything(server, "/models/m/versions", "versions")
        stored = {card["version"]: card["n_samples"] for card in cards}

        assert {job["state"] for job in jobs} == {"succeeded"}
        assert any(job["attempts"] > 1 for job in jobs)
        assert ledger.jobs.keys() <= {job["id"] for job in jobs}
        assert set(ledger.jobs.values()) <= set(stored.values())
        assert ledger.models.items() <= stored.items()
        assert len(set(stored.values())) == len(stored)
        assert ledger.deleted
        assert not stored.keys() & set(ledger.deleted)
        for version, rows in stored.items():
            expected = mercer.train(**blobs(rows)).answer(QUERY, scores=True).scores
            assert scores(server, f"m@{version}") == pytest.approx(expected)
        assert len(list((data / "models").iterdir())) == len(stored)


def everything(server, path, key):
    items = []
    while page := server.client.get(path, params={"offset": len(items)}).json()[key]:
        items += page
    return items


def test_workers_die_with_their_server(start_server):
    server = start_server({"MERCER_JOB_WORKERS": 1})
    progressing(server, submit(server, **endless()))
    (worker,) = workers(server)
    server.process.kill()
    assert eventually(lambda: is_gone(worker), 10)


def test_a_shutdown_hands_its_jobs_to_the_next_start(start_server):
    env = {"MERCER_JOB_WORKERS": 1, "MERCER_JOB_ATTEMPTS": 1, "MERCER_SHUTDOWN_SECONDS": 1}
    server = start_server(env | {"MERCER_JOB_LEASE_SECONDS": 600})
    worker = frozen_worker(server)
    interrupted = running(server, submit(server, **blobs()))["id"]
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(server.client.post, "/train", json=blobs())
        (queued,) = eventually(lambda: server.client.get("/jobs?state=queued").json()["jobs"])
        server.stop()
        assert queued["id"] in problem(waiting.result(), 503)["detail"]
    assert is_gone(worker)

    orphan = server.data_dir / "jobs" / "left-by-a-crash"
    orphan.mkdir()
    os.utime(orphan, (0, 0))
    server.start()
    assert ended(server, interrupted)["state"] == "succeeded"
    assert ended(server, queued["id"])["state"] == "succeeded"
    assert eventually(lambda: not any(orphan.parent.iterdir()))


@pytest.fixture
def small_disk(tmp_path):
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        pytest.skip("needs the right to mount a small tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_gives_a_clear_error_and_harms_nothing(small_disk, start_server):
    server = start_server({"MERCER_DATA_DIR": small_disk, "MERCER_JOB_WORKERS": 1})
    server.train(name="kept", **blobs())
    before = scores(server, "kept")

    def is_refused(fields):
        response = server.client.post("/train", json=fields)
        return not response.is_success and problem(response, 507)["code"] == "disk_full"

    assert is_refused(noise(40_000))
    assert any(is_refused(noise(2000) | {"name": "filler"}) for _ in range(100))
    assert server.client.delete("/models/filler?all=true").is_success

    # Another program takes the last byte, while a job is under way.
    worker = frozen_worker(server)
    with ThreadPoolExecutor(1) as pool:
        refused = pool.submit(is_refused, blobs() | {"name": "kept"})
        eventually(lambda: server.client.get("/jobs?state=running").json()["jobs"])
        with suppress(OSError):
            (small_disk / "other").write_bytes(bytes(2**22))
        worker.resume()
        assert refused.result()
    assert is_refused(blobs() | {"wait": False})
    assert scores(server, "kept") == before

    (small_disk / "other").unlink()
    assert server.train(name="kept", **blobs(40))["version"] == 2
    assert scores(server.restart(), "kept@1") == before
    assert not any((small_disk / "jobs").iterdir())
