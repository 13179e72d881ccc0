import json
import signal
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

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


def all_at_once(server, bodies):
    """The answers to requests that are all sent before any is read."""
    with ExitStack() as stack:
        connections = [
            stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port))) for _ in bodies
        ]
        with paused(server.process):
            for connection, body in zip(connections, bodies, strict=True):
                connection.request("POST", "/predict", json.dumps(body))
        return [json.load(connection.getresponse()) for connection in connections]


@contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("odd_row", [[1.0] * 13, [1.0], [1e308] * 13, [None] * 13, ["x"] * 13])
def test_rows_that_arrive_together_get_the_answers_they_get_alone(server, wine_model, odd_row):
    rows = [odd_row, *wine().drop(columns="cultivar").to_numpy()[::12].tolist()]
    bodies = [{"model": wine_model, "X": [row], "scores": i % 3 == 0} for i, row in enumerate(rows)]
    alone = [server.client.post("/predict", json=body).json() for body in bodies]

    assert all_at_once(server, bodies) == alone
