import json
from contextlib import closing

import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.service.samples import LINE, unique_name, wine

ROWS = wine().drop(columns="cultivar").to_numpy()[::30]


@pytest.fixture
def triton(server):
    with closing(InferenceServerClient(f"127.0.0.1:{server.port}")) as client:
        yield client


def tensor(name, array, **options):
    sent = InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    return sent.set_data_from_numpy(array, **options)


def test_health_and_metadata(triton, wine_model):
    assert triton.is_server_live()
    assert triton.is_server_ready()
    assert triton.is_model_ready(wine_model, "1")
    assert not triton.is_model_ready(wine_model, "2")
    assert "binary_tensor_data" in triton.get_server_metadata()["extensions"]
    metadata = triton.get_model_metadata(wine_model)
    assert metadata["versions"] == ["1"]
    assert metadata["inputs"] == [{"name": "X", "datatype": "FP64", "shape": [-1, 13]}]


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_binary_tensors_give_what_predict_gives(server, triton, wine_model, compression):
    result = triton.infer(
        wine_model, [tensor("X", ROWS)], request_id="7", request_compression_algorithm=compression
    )

    expected = server.predict(wine_model, ROWS.tolist(), scores=True)
    assert [label.decode() for label in result.as_numpy("predictions")] == expected["predictions"]
    np.testing.assert_allclose(result.as_numpy("probabilities"), expected["probabilities"])
    np.testing.assert_allclose(result.as_numpy("scores"), expected["scores"])
    assert result.get_response()["id"] == "7"


def test_json_and_binary_mix(server, triton, wine_model):
    outputs = [InferRequestedOutput("scores"), InferRequestedOutput("predictions", False)]
    inputs = [tensor("input-0", ROWS.astype(np.float32), binary_data=False)]

    result = triton.infer(wine_model, inputs, outputs=outputs)

    expected = server.predict(wine_model, ROWS.tolist())["predictions"]
    assert result.get_output("predictions")["data"] == expected
    assert result.as_numpy("scores").shape == (len(ROWS), 3)
    assert result.get_output("probabilities") is None


@pytest.mark.parametrize(
    "fields",
    [
        {"y": [1, 1, 1, 2, 2, 2]},
        {"y": [True] * 3 + [False] * 3},
        {"y": [0.1, 0.2, 0.3, 0.7, 0.8, 0.9]},
        {"task": "outlier"},
        {"task": "embedding"},
    ],
)
def test_outputs_are_as_the_metadata_says(server, triton, fields):
    name = server.train(X=LINE["X"], **fields)["name"]

    result = triton.infer(name, [tensor("X", np.array([[0], [9]], np.int32))])

    assert (
        result.as_numpy("predictions").tolist() == server.predict(name, [[0], [9]])["predictions"]
    )
    assert triton.get_model_metadata(name)["outputs"] == [
        {"name": sent["name"], "datatype": sent["datatype"], "shape": [-1, *sent["shape"][1:]]}
        for sent in result.get_response()["outputs"]
    ]


def test_named_columns_are_one_tensor_each(server, triton):
    records = [{"size": size, "hue": hue} for size in (1, 2, 3) for hue in ("rød", "blå")]
    name = server.train(X=records, y=[record["hue"] for record in records])["name"]
    hues = np.array(["blå".encode(), "rød".encode()], dtype=object)

    result = triton.infer(name, [tensor("hue", hues), tensor("size", np.array([2.0, 2.0]))])

    assert result.as_numpy("predictions").tolist() == hues.tolist()
    inputs = triton.get_model_metadata(name)["inputs"]
    assert {each["name"]: each["datatype"] for each in inputs} == {"size": "FP64", "hue": "BYTES"}


def test_a_version_is_chosen_by_number(server, triton):
    name = unique_name()
    server.train(**LINE, name=name)
    server.train(X=LINE["X"], y=LINE["y"][::-1], name=name)

    results = [triton.infer(name, [tensor("X", np.zeros((1, 1)))], each) for each in ("1", "")]

    assert [result.as_numpy("predictions")[0] for result in results] == [b"low", b"high"]
    assert [result.get_response()["model_version"] for result in results] == ["1", "2"]


def test_errors_reach_the_client_as_messages(triton, wine_model):
    with pytest.raises(InferenceServerException, match=r"\[404\].*nobody"):
        triton.infer("nobody", [tensor("X", ROWS)])
    with pytest.raises(InferenceServerException, match=r"\[400\].*13"):
        triton.infer(wine_model, [tensor("X", ROWS[:, :5])])


@pytest.mark.parametrize(
    ("fields", "binary"),
    [
        ({"data": [1.0]}, b""),
        ({"data": [[1.0], [2.0, 3.0]]}, b""),
        ({"shape": [10**6, 10**12], "data": []}, b""),
        ({"parameters": {"binary_data_size": 16}}, b"short"),
        ({"parameters": {"binary_data_size": 3}}, b"odd"),
        ({"datatype": "BYTES", "parameters": {"binary_data_size": 5}}, b"\xff\xff\xff\xffa"),
    ],
)
def test_a_tensor_that_does_not_add_up_is_refused(server, wine_model, fields, binary):
    sent = {"name": "X", "shape": [2, 1], "datatype": "FP64"} | fields
    text = json.dumps({"inputs": [sent]}).encode()

    response = server.client.post(
        f"/v2/models/{wine_model}/infer",
        content=text + binary,
        headers={"Inference-Header-Content-Length": str(len(text))},
    )

    assert response.status_code == 400
    assert list(response.json()) == ["error"]
