import csv
import io
import json

import pytest

from tests.service.samples import LINE, wine


def predict(server, model, X, accept="text/csv", **fields):
    response = server.client.post(
        "/predict", json={"model": model, "X": X, **fields}, headers={"Accept": accept}
    )
    assert response.status_code == 200, response.text
    return response


def cells(response):
    return list(csv.reader(io.StringIO(response.text, newline="")))


def test_the_table_holds_what_the_json_holds(server):
    frame = wine()
    name = server.train(X=frame.to_dict("records"), target="cultivar", probability=True)["name"]
    rows, asked = frame.head(1).assign(id=7).to_dict("records"), {"scores": True, "keep": ["id"]}

    header, row = cells(predict(server, name, rows, **asked))

    answer = server.predict(name, rows, **asked)
    per_class = [f"{kind}_{label}" for kind in ("probability", "score") for label in "abc"]
    assert header == ["id", "prediction", *per_class]
    assert row[:2] == ["7", "a"]
    assert list(map(float, row[2:])) == answer["probabilities"][0] + answer["scores"][0]


def test_no_label_column_name_or_kept_cell_becomes_a_formula(server):
    labels = ["=1+1"] * 3 + ["@SUM(A1)"] * 3
    name = server.train(X=[{"x": x} for (x,) in LINE["X"]], y=labels)["name"]
    rows = [{"x": 0, "=id": "-2+3"}, {"x": 9, "=id": " +A1"}, {"x": 9, "=id": "a;=B1"}]

    table = cells(predict(server, name, rows, keep=["=id"]))

    assert table == [
        ["'=id", "prediction"],
        ["'-2+3", "'=1+1"],
        ["' +A1", "'@SUM(A1)"],
        ["a;'=B1", "'@SUM(A1)"],
    ]


@pytest.mark.parametrize("labels", [[-1, 1], ["-1", "+1"], ["-", "+"], ["<=50K", 'a,"b"\nc']])
def test_harmless_labels_are_unchanged(server, labels):
    name = server.train(X=LINE["X"], y=[labels[0]] * 3 + [labels[1]] * 3)["name"]

    assert cells(predict(server, name, [[0], [9]]))[1:] == [[str(label)] for label in labels]


def test_the_version_and_the_warnings_are_in_headers(server):
    name = server.train(X=[{"hue": hue} for hue in LINE["y"]], y=LINE["y"])["name"]

    headers = predict(server, name, [{"hue": "grün"}]).headers

    warnings = server.predict(name, [{"hue": "grün"}])["warnings"]
    assert json.loads(headers["mercer-warnings"]) == warnings != []
    assert (headers["mercer-model"], headers["mercer-version"]) == (name, "1")


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "application/json"),
        ("text/csv, */*;q=0.1", "text/csv"),
        ("text/csv;q=0.5, application/json", "application/json"),
        ("text/csv;q=0", "application/json"),
    ],
)
def test_accept_chooses_by_weight(server, accept, media_type):
    name = server.train(**LINE)["name"]

    assert predict(server, name, [[0]], accept).headers["content-type"].startswith(media_type)
