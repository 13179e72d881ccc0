import codecs
import gzip
import json
import zlib

import numpy as np
import pytest

from tests.service.harness import problem
from tests.service.samples import LINE, csv_part, npy_part, wine

JSON = {"Content-Type": "application/json"}
DOT = json.dumps({"kernel": "linear", "X": [1, 2]}).encode()


def trial(server, files, **fields):
    response = server.client.post("/train", data=fields | {"store": "false"}, files=files)
    assert response.status_code == 200, response.text
    return response.json() | {"train_seconds": None}


def test_a_form_gives_the_model_that_json_gives(server):
    frame = wine()
    options = {
        "kernel": {"type": "poly", "degree": 2},
        "C": 2.5,
        "cv": 3,
        "probability": True,
        "class_weight": {"a": 2},
        "ignore": ["ash", "hue"],
    }
    fields = {"X": frame.to_dict("records"), "target": "cultivar", "store": False} | options
    as_text = {name: json.dumps(value) for name, value in options.items()}

    from_form = trial(server, {"X": csv_part(frame)}, target="cultivar", **as_text)

    assert from_form == server.client.post("/train", json=fields).json() | {"train_seconds": None}


@pytest.mark.parametrize(
    ("fields", "same_as"),
    [
        ({"ignore": ["ash", "hue"]}, {"ignore": '["ash", "hue"]'}),
        ({"ignore": "ash"}, {"ignore": '["ash"]'}),
        ({"kernel": "linear"}, {"kernel": ' {"type": "linear"}'}),
        ({"C": "", "kernel": ""}, {}),
        ({"probability": "True"}, {"probability": "true"}),
    ],
)
def test_each_way_of_writing_a_field_means_the_same(server, fields, same_as):
    files = {"X": csv_part(wine())}

    first, second = (trial(server, files, target="cultivar", **each) for each in (fields, same_as))

    assert first == second


@pytest.mark.parametrize("target", ["2024", "true", "[kg]", "größe"])
def test_a_column_name_stays_text(server, target):
    frame = wine().rename(columns={"cultivar": target})

    assert trial(server, {"X": csv_part(frame)}, target=target)["target"] == target


@pytest.mark.parametrize("store", ["true", "false"])
def test_format_overrides_a_name_and_leaves_the_labels_their_own(server, store):
    frame = wine()
    labels = frame.pop("cultivar").map(ord).to_numpy()
    files = {"X": csv_part(frame, "rows.xlsx"), "y": npy_part(labels)}

    card = server.client.post("/train", data={"format": "csv", "store": store}, files=files).json()

    assert card["classes"] == [97, 98, 99]


def test_a_file_arrives_whole_across_many_chunks(server):
    X = np.random.default_rng(0).normal(size=(200_000, 2))

    response = server.client.post(
        "/kernel", data={"kernel": "linear", "Y": "[1, 0]"}, files={"X": npy_part(X)}
    )

    np.testing.assert_allclose(response.json()["matrix"], X[:, :1], atol=1e-12)


@pytest.mark.parametrize(
    ("content", "headers"),
    [
        (DOT, {}),
        (DOT, {"Content-Type": "Application/JSON; charset=utf-8"}),
        (codecs.BOM_UTF8 + DOT, JSON),
        (gzip.compress(DOT), JSON | {"Content-Encoding": "gzip"}),
        (gzip.compress(DOT[:9]) + gzip.compress(DOT[9:]), JSON | {"Content-Encoding": "gzip"}),
        (zlib.compress(DOT), JSON | {"Content-Encoding": "deflate"}),
    ],
)
def test_json_is_read_as_clients_send_it(server, content, headers):
    assert server.client.post("/kernel", content=content, headers=headers).json()["matrix"] == [[5]]


@pytest.mark.parametrize(
    ("content", "headers", "status", "named"),
    [
        (b"", JSON, 400, "JSON"),
        (b'{"X": [1,\n 2,]}', JSON, 400, "line 2"),
        (b'{"X": [NaN]}', JSON, 400, "null"),
        (b'{"X": [-Infinity]}', JSON, 400, "finite"),
        (b'{"X": [1e999]}', JSON, 400, "finite"),
        (b"\xff\xfe\x00", JSON, 400, "UTF-8"),
        (b"[" * 100_000, JSON, 400, "JSON"),
        (b"[[1]]", JSON, 422, "object"),
        (DOT, {"Content-Type": "application/x-www-form-urlencoded"}, 415, "--json"),
        (DOT, {"Content-Encoding": "br"}, 415, "gzip"),
        (gzip.compress(DOT)[:-9], {"Content-Encoding": "gzip"}, 400, "gzip"),
        (zlib.compress(DOT)[:-5], {"Content-Encoding": "deflate"}, 400, "deflate"),
        (DOT, {"Content-Encoding": "deflate"}, 400, "deflate"),
        (b"rows", {"Content-Type": "multipart/form-data"}, 400, "boundary"),
        (b"rows", {"Content-Type": "multipart/form-data; boundary=b"}, 400, "boundary"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unreadable_body_is_explained(server, content, headers, status, named):
    response = server.client.post("/kernel", content=content, headers=headers)

    assert named in problem(response, status)["detail"]


def test_a_form_that_is_cut_short_trains_nothing(server):
    files = {"X": csv_part(wine())}
    whole = server.client.build_request("POST", "/train", data={"target": "cultivar"}, files=files)
    headers = {"Content-Type": whole.headers["Content-Type"]}

    response = server.client.post("/train", content=whole.read()[:-500], headers=headers)

    assert problem(response, 400)["code"] == "invalid_form"


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"X": "wine.csv"}, 422, "@"),
        ({"C": ["1", "2"]}, 422, "twice"),
        ({"kernel": "{type: rbf}"}, 400, "`kernel`"),
        ({"degree": "2"}, 422, '{"type": "poly", "degree": 2}'),
    ],
)
def test_a_slip_in_a_form_is_named(server, fields, status, named):
    data = {"X": json.dumps(LINE["X"])} | fields

    response = server.client.post("/train", data=data, files={"y": npy_part(np.arange(6) > 2)})

    assert named in problem(response, status)["detail"]


@pytest.mark.parametrize(
    ("method", "path", "named"),
    [
        ("DELETE", "/models/{}?all=true&version=2", "`version`"),
        ("GET", "/models/{}?version=2", "takes none"),
        ("GET", "/jobs?status=failed", "takes state, limit, offset"),
        ("POST", "/train?name={}", "body"),
        ("POST", "/predict?scores=true", "body"),
    ],
)
def test_an_unknown_query_parameter_is_refused_and_changes_nothing(server, method, path, named):
    name = server.train(**LINE)["name"]

    response = server.client.request(method, path.format(name), json=LINE)

    assert named in problem(response, 422)["detail"]
    assert server.predict(name, [[0]])["version"] == 1
