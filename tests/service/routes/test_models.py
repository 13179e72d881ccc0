import io

import numpy as np
import onnxruntime
import pytest

import mercer
from tests.service.harness import problem
from tests.service.samples import LINE, unique_name


@pytest.fixture
def name(server):
    """A model whose second version has the labels of the first the other way round."""
    name = unique_name()
    server.train(**LINE, name=name)
    server.train(X=LINE["X"], y=LINE["y"][::-1], name=name)
    return name


def test_an_alias_promotes_and_rolls_back(server, name):
    for sent, version, label in [(1, 1, "low"), ("newest", 2, "high"), (1, 1, "low")]:
        response = server.client.put(f"/models/{name}/aliases/live", json={"version": sent})

        assert response.json() == {"name": name, "alias": "live", "version": version}
        assert server.predict(f"{name}@live", [[0]])["predictions"] == [label]


def test_a_version_is_deleted_only_once_no_alias_points_to_it(server, name):
    server.client.put(f"/models/{name}/aliases/live", json={"version": 1})

    problem(server.client.delete(f"/models/{name}@1"), 409)
    assert server.client.delete(f"/models/{name}/aliases/live").status_code == 204
    assert server.client.delete(f"/models/{name}@1").status_code == 204
    problem(server.client.get(f"/models/{name}@1"), 404)


def test_deleting_a_bare_name_takes_all(server, name):
    assert "all=true" in problem(server.client.delete(f"/models/{name}"), 422)["detail"]
    assert server.client.delete(f"/models/{name}?all=true").status_code == 204
    problem(server.client.get(f"/models/{name}"), 404)


@pytest.mark.parametrize(
    ("path", "key"), [("/models", "models"), ("/models/{}/versions", "versions"), ("/jobs", "jobs")]
)
def test_following_next_gives_every_entry_once(server, name, path, key):
    whole = server.client.get(path.format(name), params={"limit": 1000}).json()
    entries, following = [], f"{path.format(name)}?limit={max(1, whole['total'] // 3)}"

    while following:
        page = server.client.get(following).json()
        entries, following = entries + page[key], page["next"]

    assert entries == whole[key]
    assert len(entries) == whole["total"]


def test_a_wrong_query_parameter_is_named(server):
    assert "`limit`" in problem(server.client.get("/models?limit=0"), 422)["detail"]


def test_the_support_gives_the_scores(server):
    name = server.train(**LINE, kernel="linear", scale="none")["name"]

    support = server.client.get(f"/models/{name}/support").json()

    vectors = np.array(LINE["X"])[support["indices"], 0]
    score = np.dot(support["dual_coefficients"][0], 3 * vectors) + support["intercepts"][0]
    assert server.predict(name, [[3]], scores=True)["scores"] == pytest.approx([score])


def test_exports_open_elsewhere(server, name):
    as_joblib = server.client.get(f"/models/{name}@1/export?format=joblib")
    as_onnx = server.client.get(f"/models/{name}@1/export?format=onnx")

    assert mercer.load(io.BytesIO(as_joblib.content)).predict([[0]]).tolist() == ["low"]
    assert onnxruntime.InferenceSession(as_onnx.content).get_outputs()
    assert f'"{name}-1.onnx"' in as_onnx.headers["content-disposition"]


def test_an_unknown_path_or_method_is_a_problem(server):
    problem(server.client.get("/nowhere"), 404)
    response = server.client.post("/models/wine")
    problem(response, 405)
    assert response.headers["allow"] == "DELETE, GET"
