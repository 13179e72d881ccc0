import numpy as np
import pytest

from tests.service.harness import problem
from tests.service.samples import LINE, csv_part, wine


def test_a_row_gets_the_same_answer_alone_in_a_batch_or_in_a_file(server, wine_model):
    frame = wine()
    records = frame.to_dict("records")

    alone = server.predict(wine_model, records[:1])
    batch = server.predict(wine_model, records)
    file = server.client.post(
        "/predict", data={"model": wine_model}, files={"X": csv_part(frame)}
    ).json()

    assert file == batch
    assert batch["predictions"] == frame["cultivar"].tolist()
    np.testing.assert_allclose(alone["probabilities"][0], batch["probabilities"][0], atol=1e-5)


@pytest.mark.parametrize("labels", [[False, True], [-1, 1], [0.5, 1.5], ["1", "2"]])
def test_labels_come_back_in_the_type_sent(server, labels):
    name = server.train(X=LINE["X"], y=np.repeat(labels, 3).tolist())["name"]

    predictions = server.predict(name, [[0], [9]])["predictions"]

    assert [(type(label), label) for label in predictions] == [(type(y), y) for y in labels]


def test_an_answer_has_only_what_was_asked_for(server):
    name = server.train(**LINE)["name"]

    answer = server.predict(name, [[0]])

    assert answer == {"model": name, "version": 1, "predictions": ["low"], "warnings": []}


def test_kept_columns_come_back_beside_the_predictions(server, wine_model):
    records = wine().head(2).assign(id=["p", "q"]).to_dict("records")

    assert server.predict(wine_model, records, keep=["id"])["kept"] == {"id": ["p", "q"]}


def test_a_missing_column_is_named(server, wine_model):
    records = wine().head(1).drop(columns="alcohol").to_dict("records")

    response = server.client.post("/predict", json={"model": wine_model, "X": records})

    assert "alcohol" in problem(response, 422)["detail"]


@pytest.mark.parametrize("reference", ["nobody", "../../etc/passwd", "a@0", "a@b@c", ""])
def test_an_unknown_model_is_not_found(server, reference):
    response = server.client.post("/predict", json={"model": reference, "X": [[1]]})

    assert problem(response, 404)["code"] == "model_not_found"


def test_evaluate_counts_the_mistakes(server):
    name = server.train(**LINE)["name"]
    fields = {"model": name, "X": [[0], [1], [8], [9]], "y": ["low", "high", "high", "high"]}

    answer = server.client.post("/evaluate", json=fields).json()

    assert (answer["model"], answer["classes"]) == (name, ["high", "low"])
    assert answer["metrics"]["accuracy"] == 0.75
    assert answer["metrics"]["confusion_matrix"] == [[2, 1], [0, 1]]
