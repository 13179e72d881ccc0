"""This release, started on the data folder that each release so far has left."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest

from tests.service.harness import Server, problem
from tests.service.operations import blobs, ended
from tests.service.store.snapshot import STORED, ask

RELEASES = sorted(folder.name for folder in STORED.iterdir() if folder.is_dir())
CENTURY = 100 * 365 * 86_400


@pytest.fixture(scope="module", params=RELEASES)
def upgraded(request, tmp_path_factory):
    env = {"MERCER_JOB_WORKERS": 1, "MERCER_JOB_RETENTION_SECONDS": CENTURY}
    with closing(Server(tmp_path_factory.mktemp("upgraded"), env)) as server:
        shutil.copytree(STORED / request.param, server.data_dir)
        yield server.start()


def test_every_model_gives_its_recorded_answer(upgraded):
    lines = (upgraded.data_dir / "answers.jsonl").read_text().splitlines()
    assert lines
    for record in map(json.loads, lines):
        answer = ask(upgraded, **record["request"])
        for field, recorded in record["answer"].items():
            place = f"{field} of {answer['model']}"
            if np.asarray(recorded).dtype.kind == "f":
                # Another processor sums in another order, and may do so in float32.
                np.testing.assert_allclose(answer[field], recorded, 1e-5, 1e-5, err_msg=place)
            else:
                assert answer[field] == recorded, place


def test_every_card_is_still_read(upgraded):
    models = upgraded.client.get("/models").raise_for_status().json()["models"]
    assert models
    for summary in models:
        support = upgraded.client.get(f"/models/{summary['name']}/support").json()
        assert len(support["indices"]) == summary["n_support"]


def test_aliases_hold_and_a_deleted_number_is_not_given_out_again(upgraded):
    assert upgraded.train(name="rbf", **blobs())["version"] == 3
    assert upgraded.predict("rbf@live", [[0, 0]])["version"] == 1
    problem(upgraded.client.get("/models/rbf@2"), 404)
    upgraded.client.delete("/models/rbf@3").raise_for_status()


def test_the_unfinished_job_runs_and_the_failed_one_keeps_its_error(upgraded):
    assert ended(upgraded, "unfinished")["model"]["version"] == 1
    assert upgraded.predict("unfinished", [[-1, 0], [1, 0]])["predictions"] == [False, True]
    assert ended(upgraded, "failed")["error"]["status"] == 422
