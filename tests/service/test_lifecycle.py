import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.service.harness import MERCER, eventually, problem
from tests.service.samples import LINE, npy_part


def test_a_restart_keeps_every_digit_of_the_scores(start_server):
    server = start_server()
    X = (1e6 + np.array([[0.01], [0.02], [0.03], [0.04]])).tolist()
    kernel = {"type": "rbf", "gamma": 1000}
    server.train(name="close", X=X, y=[0, 0, 1, 1], kernel=kernel, C=10, scale="none")
    before = server.predict("close", X, scores=True)

    assert server.stop() == 0
    server.log_path.unlink()
    server.start()

    assert server.predict("close", X, scores=True) == before
    assert before["predictions"] == [0, 0, 1, 1]
    assert "Compiling" not in server.log


def test_shutdown_finishes_a_request_that_is_under_way(start_server):
    server = start_server()
    body = json.dumps({"model": server.train(**LINE)["name"], "X": [[0]]}).encode()

    def slowly():
        yield body[:5]
        server.process.terminate()
        eventually(lambda: "Shutting down" in server.log)
        yield body[5:]

    response = server.client.post("/predict", content=slowly())

    assert response.json()["predictions"] == ["low"]
    assert server.process.wait(30) == 0


def test_shutdown_tells_a_waiting_client_that_its_job_goes_on(start_server):
    server = start_server({"MERCER_SHUTDOWN_SECONDS": 0})
    rng = np.random.default_rng(0)
    noise = {"X": npy_part(rng.normal(size=(30_000, 10))), "y": npy_part(rng.random(30_000) > 0.5)}

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.client.post, "/train", data={"C": "1000"}, files=noise)
        eventually(lambda: server.client.get("/jobs?state=running").json()["total"])
        assert server.stop() == 0

    assert "/jobs" in problem(waiting.result(), 503)["detail"]
    assert waiting.result().headers["retry-after"]


def failure_to_start(data_dir, **settings):
    env = {"MERCER_DATA_DIR": str(data_dir), "MERCER_LOG_LEVEL": "WARNING", **settings}
    command = [MERCER, "serve", "--port", "0"]
    run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert run.returncode != 0
    (line,) = run.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("MERCER_MAX_ROWS", "secret"),
        ("MERCER_DATABASE_URL", "secret"),
        ("MERCER_DATABASE_URL", "postgresql://mercer:secret/mercer"),
    ],
)
def test_a_wrong_setting_is_one_line_that_names_it_and_not_its_value(tmp_path, setting, value):
    line = failure_to_start(tmp_path, **{setting: value})

    assert setting in line
    assert "secret" not in line


def test_a_damaged_catalogue_is_one_line_that_names_it(tmp_path):
    (tmp_path / "catalogue.sqlite").write_bytes(b"Not a database." * 100)

    assert "catalogue.sqlite" in failure_to_start(tmp_path)
