"""Jobs on a healthy server."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.service.harness import eventually, problem
from tests.service.operations import (
    blobs,
    ended,
    endless,
    is_resting,
    job_when,
    progressing,
    scores,
    submit,
    workers,
)


def test_a_job_gives_the_model_that_waiting_gives(server):
    server.train(name="waited", **blobs())
    job = ended(server, submit(server, name="queued", **blobs()))
    assert (job["state"], job["progress"]) == ("succeeded", 1)
    assert scores(server, "queued") == scores(server, "waited")
    assert eventually(lambda: not (server.data_dir / "jobs" / job["id"]).exists())


def test_a_failed_job_holds_the_error_that_waiting_gives(server):
    fields = {"name": "one-class", "X": [[0], [1]], "y": ["a", "a"]}
    waited = problem(server.client.post("/train", json=fields), 422)
    job = ended(server, submit(server, **fields))
    assert (job["state"], job["error"]["detail"]) == ("failed", waited["detail"])
    problem(server.client.get("/models/one-class"), 404)


def test_a_long_job_shows_progress_lets_short_ones_by_and_stops_when_cancelled(server):
    job_id = submit(server, name="endless", **endless())
    first = progressing(server, job_id)["progress"]
    assert job_when(server, job_id, lambda job: job["progress"] > first)["progress"] < 1
    assert server.train(**blobs())["n_samples"] == 30
    assert server.client.post(f"/jobs/{job_id}/cancel").json()["state"] == "cancelled"
    assert eventually(lambda: all(map(is_resting, workers(server))), 10)
    assert not (server.data_dir / "jobs" / job_id).exists()
    problem(server.client.get("/models/endless"), 404)


def test_cancelling_releases_the_request_that_waits(server):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(server.client.post, "/train", json=endless() | {"name": "awaited"})
        (job,) = eventually(
            lambda: [j for j in server.client.get("/jobs").json()["jobs"] if j["name"] == "awaited"]
        )
        server.client.post(f"/jobs/{job['id']}/cancel")
        assert problem(waiting.result(), 409)["code"] == "cancelled"


def test_a_job_ends_at_its_time_limit(server):
    response = server.client.post("/train", json=endless() | {"time_limit": 0.5})
    assert "time_limit" in problem(response, 422)["detail"]


def test_a_time_limit_past_the_setting_is_refused(server):
    response = server.client.post("/train", json=blobs() | {"time_limit": 86_401})
    assert "MERCER_MAX_TIME_LIMIT" in problem(response, 413)["detail"]


def test_workers_yield_to_the_server(server):
    server.train(**blobs())
    lowered = min(psutil.Process(server.process.pid).nice() + 10, 19)
    threads = [thread for worker in workers(server) for thread in worker.threads()]
    assert {os.getpriority(os.PRIO_PROCESS, thread.id) for thread in threads} == {lowered}


@pytest.mark.parametrize("name", ["../outside", "/tmp/outside", "a@1", "."])
def test_a_name_cannot_be_a_path_or_a_reference(server, name):
    problem(server.client.post("/train", json=blobs() | {"name": name}), 422)
