import numpy as np
import pytest
from sklearn.svm import SVC

from tests.service.harness import eventually, problem
from tests.service.samples import LINE, csv_part, unique_name, wine


def test_the_card_is_the_one_at_its_location(server):
    response = server.client.post("/train", json=LINE)

    assert response.status_code == 201
    assert response.json()["classes"] == ["high", "low"]
    assert server.client.get(response.headers["location"]).json() == response.json()


def test_a_model_scores_as_libsvm_does(server):
    rng = np.random.default_rng(0)
    X, query = rng.normal(size=(2, 80, 3))
    y = X[:, 0] * X[:, 1] > 0
    kernel = {"type": "rbf", "gamma": 0.5}

    card = server.train(X=X.tolist(), y=y.tolist(), kernel=kernel, C=3, scale="none", tol=1e-6)

    answer = server.predict(card["name"], query.tolist(), scores=True)
    oracle = SVC(gamma=0.5, C=3, tol=1e-6).fit(X, y)
    np.testing.assert_allclose(answer["scores"], oracle.decision_function(query), atol=1e-4)
    assert answer["predictions"] == oracle.predict(query).tolist()


def test_without_waiting_the_job_leads_to_the_model(server):
    response = server.client.post("/train", json=LINE | {"wait": False})

    assert response.status_code == 202
    location = response.headers["location"]
    card = eventually(lambda: server.client.get(location).json().get("model"))
    assert server.predict(card["name"], [[8]])["predictions"] == ["high"]


def test_a_failed_job_holds_the_problem_that_waiting_would_give(server):
    one_class = {"X": [[0], [1]], "y": ["a", "a"]}
    waited = problem(server.client.post("/train", json=one_class), 422)

    location = server.client.post("/train", json=one_class | {"wait": False}).headers["location"]

    assert eventually(lambda: server.client.get(location).json().get("error")) == waited


def test_a_trial_answers_its_query_and_keeps_nothing(server):
    def totals():
        return [server.client.get(path).json()["total"] for path in ("/models", "/jobs")]

    stored = server.train(**LINE)["name"]
    before = totals()

    response = server.client.post("/train", json=LINE | {"store": False, "query": [[1], [8]]})

    assert response.status_code == 200
    trial = response.json()
    assert trial["query"]["predictions"] == ["low", "high"]
    assert trial["query"]["scores"] == server.predict(stored, [[1], [8]], scores=True)["scores"]
    assert len(trial["support"]["indices"]) == trial["n_support"]
    assert totals() == before


@pytest.mark.parametrize("store", [True, False])
def test_weights_are_a_list_or_a_column(server, store):
    weights = [1, 1, 5, 1, 2, 1]
    records = [{"x": x, "w": w} for (x,), w in zip(LINE["X"], weights, strict=True)]
    common = {"y": LINE["y"], "store": store}

    listed = server.client.post("/train", json=LINE | common | {"sample_weight": weights})
    named = server.client.post("/train", json=common | {"X": records, "sample_weight": "w"})

    assert listed.json()["kernel"] == pytest.approx(named.json()["kernel"])
    assert listed.json()["n_features"] == named.json()["n_features"] == 1


def test_the_hard_margin_is_written_as_text(server):
    assert server.train(**LINE, C="inf")["parameters"]["C"] == "inf"


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"kernal": "rbf"}, "unknown_field", "Did you mean `kernel`?"),
        ({"c": 2}, "unknown_field", "Did you mean `C`?"),
        ({"C": -1}, "invalid_field", "`C`"),
        ({"kernel": {"type": "poly", "degree": 0}}, "invalid_field", "`kernel.degree`"),
        ({"X": "wine.csv"}, "invalid_field", "`X`"),
        ({"query": [[1]]}, "no_effect", "`query`"),
        ({"store": False}, "no_effect", "`name`"),
        ({"format": "csv"}, "no_effect", "`format`"),
        ({"alpha": 1}, "no_effect", "`alpha`"),
    ],
)
def test_a_wrong_field_is_named_and_nothing_is_stored(server, fields, code, named):
    name = unique_name()

    refusal = problem(server.client.post("/train", json=LINE | {"name": name} | fields), 422)

    assert refusal["code"] == code
    assert named in refusal["detail"]
    assert server.client.get(f"/models/{name}").status_code == 404


@pytest.mark.parametrize("X", [[], [[]], [[1, 2], [3]], [[1e308], [-1e308]], [[[1]], [[2]]]])
def test_bad_rows_are_refused(server, X):
    fields = {"X": X, "y": [0, 1], "scale": "none"}

    assert problem(server.client.post("/train", json=fields), 422)["detail"]


@pytest.mark.parametrize("name", ["../escape", "a/b", ".", "a@1", "a\x00", ""])
def test_a_name_cannot_be_a_path(server, name):
    refusal = problem(server.client.post("/train", json=LINE | {"name": name}), 422)

    assert "`name`" in refusal["detail"]


def test_columns_shows_a_file_as_training_reads_it(server):
    frame = wine()

    answer = server.client.post("/columns", files={"X": csv_part(frame)}).json()

    assert (answer["columns"], answer["rows"]) == (list(frame), len(frame))
    assert answer["preview"] == frame.head().to_numpy().tolist()
