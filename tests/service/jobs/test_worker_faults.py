"""Workers that die or hang. A suspended one stands for one that is deep in a BLAS call."""

from contextlib import closing

import psutil
import pytest

from tests.service.harness import Server, eventually, problem
from tests.service.operations import (
    blobs,
    ended,
    endless,
    frozen_worker,
    is_gone,
    job_when,
    noise,
    running,
    submit,
    workers,
)

SETTINGS = {"MERCER_JOB_WORKERS": 1, "MERCER_JOB_ATTEMPTS": 2, "MERCER_MAX_QUEUED_JOBS": 1}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("server"), SETTINGS)) as own:
        yield own.start()


def test_a_killed_worker_costs_its_job_one_attempt(server):
    worker = frozen_worker(server)
    job_id = running(server, submit(server, name="retried", **blobs()))["id"]
    worker.kill()
    job = ended(server, job_id)
    assert (job["state"], job["attempts"]) == ("succeeded", 2)
    assert server.client.get("/models/retried").json()["version"] == 1


def test_a_job_that_always_kills_its_worker_fails_alone(server):
    doomed = running(server, submit(server, **endless()))["id"]
    bystander = submit(server, **blobs())
    for attempt in 1, 2:
        job_when(server, doomed, lambda job, attempt=attempt: job["attempts"] == attempt)
        workers(server)[0].kill()
    assert ended(server, doomed)["error"]["code"] == "worker_lost"
    assert ended(server, bystander)["state"] == "succeeded"


def test_a_full_queue_refuses_and_cancelling_ends_a_worker_that_will_not_listen(server):
    worker = frozen_worker(server)
    stuck = running(server, submit(server, **blobs()))["id"]
    waiting = submit(server, **blobs())
    refusal = server.client.post("/train", json=blobs())
    assert problem(refusal, 429)["code"] == "queue_full"
    assert "retry-after" in refusal.headers
    assert {path.name for path in (server.data_dir / "jobs").iterdir()} == {stuck, waiting}
    server.client.post(f"/jobs/{stuck}/cancel")
    assert eventually(lambda: is_gone(worker), 10)
    assert ended(server, waiting)["state"] == "succeeded"


def test_the_time_limit_ends_a_worker_that_will_not_listen(server):
    worker = frozen_worker(server)
    response = server.client.post("/train", json=blobs() | {"time_limit": 0.1})
    assert problem(response, 422)["code"] == "not_converged"
    assert is_gone(worker)


@pytest.mark.skipif(
    not hasattr(psutil, "RLIMIT_AS"), reason="needs Linux to cap a process's memory"
)
def test_running_out_of_memory_fails_only_that_job(server):
    server.train(**noise(500), method="ridge")
    (worker,) = workers(server)
    before = worker.rlimit(psutil.RLIMIT_AS)
    worker.rlimit(psutil.RLIMIT_AS, (worker.memory_info().vms + 2**28, before[1]))
    response = server.client.post("/train", json=noise(12_000) | {"method": "ridge"})
    assert problem(response, 413)["code"] == "out_of_memory"
    worker.rlimit(psutil.RLIMIT_AS, before)
    assert server.train(**blobs())["n_samples"] == 30
