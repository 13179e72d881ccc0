"""Several processes, replicas on PostgreSQL, and a Dask cluster."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest

from tests.service.harness import Server, eventually
from tests.service.operations import (
    QUERY,
    address_of,
    blobs,
    ended,
    endless,
    frozen_worker,
    is_resting,
    noise,
    progressing,
    running,
    scores,
    submit,
    workers,
)

SEARCH = noise(400) | {"tune": {"C": [0.1, 1, 10], "gamma": [0.01, 0.1, 1]}, "cv": 4}


def test_a_client_reads_its_own_writes_whichever_process_answers(start_server):
    server = start_server({"MERCER_JOB_WORKERS": 1}, args=["--workers", "2"])
    for _ in range(5):
        version = server.train(name="wine", **blobs())["version"]
        for _ in range(8):
            request = {"model": "wine", "X": QUERY}
            answer = httpx.post(
                f"{server.url}/predict", json=request, trust_env=False, verify=False
            )
            assert answer.json()["version"] == version


def test_replicas_share_versions_aliases_and_each_others_jobs(postgres_url, start_server, tmp_path):
    env = {
        "MERCER_DATABASE_URL": postgres_url,
        "MERCER_DATA_DIR": tmp_path,
        "MERCER_JOB_WORKERS": 1,
        "MERCER_JOB_LEASE_SECONDS": 2,
    }
    first = start_server(env)
    worker = frozen_worker(first)
    orphaned = running(first, submit(first, name="orphan", **blobs()))["id"]
    second = start_server(env)
    first.kill()
    worker.kill()
    assert ended(second, orphaned)["state"] == "succeeded"
    assert scores(first.start(), "orphan@1") == scores(second, "orphan")

    def train(index):
        return (first, second)[index % 2].train(name="wine", **blobs(20 + index))

    with ThreadPoolExecutor(20) as pool:
        cards = list(pool.map(train, range(20)))
    assert sorted(card["version"] for card in cards) == list(range(1, 21))
    assert [card["n_samples"] for card in cards] == list(range(20, 40))
    for version in 3, 17:
        first.client.put("/models/wine/aliases/live", json={"version": version})
        assert second.predict("wine@live", QUERY)["version"] == version


@pytest.fixture(scope="module")
def cluster():
    address = address_of("a Dask cluster on this machine", "TEST_DASK_SCHEDULER")
    with pytest.importorskip("distributed").Client(address, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def clustered(cluster, tmp_path_factory):
    env = {"MERCER_DASK_SCHEDULER": cluster.scheduler.address, "MERCER_JOB_WORKERS": 1}
    with closing(Server(tmp_path_factory.mktemp("server"), env)) as server:
        yield server.start()


def processes(cluster):
    cluster.wait_for_workers(2, timeout=60)
    return [psutil.Process(pid) for pid in cluster.run(os.getpid).values()]


def is_busy(cluster):
    return any(cluster.processing().values())


def assert_same_search(card, expected):
    assert card["tuning"] == expected["tuning"]
    assert (card["kernel"], card["parameters"]) == (expected["kernel"], expected["parameters"])


def test_a_killed_dask_worker_does_not_change_the_winner(cluster, clustered, server):
    victims = dict(zip(cluster.run(os.getpid), processes(cluster), strict=True))
    for victim in victims.values():
        victim.suspend()
    job_id = submit(clustered, name="searched", **SEARCH)
    try:
        busy = eventually(lambda: [name for name, tasks in cluster.processing().items() if tasks])
        victims.pop(busy[0]).kill()
    finally:
        for survivor in victims.values():
            survivor.resume()
    assert ended(clustered, job_id)["state"] == "succeeded"
    assert "Dask cluster failed" not in clustered.log
    assert_same_search(clustered.client.get("/models/searched").json(), server.train(**SEARCH))


@pytest.mark.parametrize("worker_dies", [False, True], ids=["cancelled", "its process killed"])
def test_the_cluster_shows_progress_and_stops_with_its_job(cluster, clustered, worker_dies):
    dask_workers = processes(cluster)
    job_id = submit(clustered, **endless())
    assert progressing(clustered, job_id)["progress"] < 1
    assert is_busy(cluster)
    if worker_dies:
        workers(clustered)[0].kill()
    clustered.client.post(f"/jobs/{job_id}/cancel")
    assert eventually(lambda: not is_busy(cluster) and all(map(is_resting, dask_workers)), 10)


def test_a_job_runs_here_when_the_cluster_is_down(start_server, server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        scheduler = "tcp://{}:{}".format(*deaf.getsockname())
        alone = start_server({"MERCER_DASK_SCHEDULER": scheduler, "MERCER_JOB_WORKERS": 1})
        assert_same_search(alone.train(**SEARCH), server.train(**SEARCH))
    assert "Dask cluster failed" in alone.log
