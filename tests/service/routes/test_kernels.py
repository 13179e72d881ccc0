import io

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from tests.service.harness import problem
from tests.service.samples import LINE, npy_part

RBF = {"type": "rbf", "gamma": 0.3}


def test_two_flat_lists_give_their_dot_product(server):
    fields = {"kernel": "linear", "X": [1, 2, 3], "Y": [4, 5, 6]}

    answer = server.client.post("/kernel", json=fields).json()

    assert answer == {
        "matrix": [[32.0]],
        "shape": [1, 1],
        "kernel": {"type": "linear"},
        "warnings": [],
    }


@pytest.mark.parametrize("rows", [3, 700])
def test_a_matrix_is_the_same_as_json_and_as_npy(server, rows):
    X = np.random.default_rng(0).normal(size=(rows, 4))
    fields = {"kernel": RBF, "X": X.tolist()}

    as_json = server.client.post("/kernel", json=fields).json()
    as_npy = server.client.post("/kernel", json=fields, headers={"Accept": "application/x-npy"})

    np.testing.assert_allclose(as_json["matrix"], rbf_kernel(X, gamma=0.3), atol=1e-12)
    np.testing.assert_array_equal(np.load(io.BytesIO(as_npy.content)), as_json["matrix"])
    assert (as_json["shape"], as_json["kernel"]) == ([rows, rows], RBF)


def test_a_model_lends_its_kernel_and_its_scaling(server):
    name = server.train(**LINE, kernel=RBF)["name"]
    X = np.array(LINE["X"])

    answer = server.client.post("/kernel", json={"model": name, "X": LINE["X"]}).json()

    np.testing.assert_allclose(answer["matrix"], rbf_kernel(X / X.std(), gamma=0.3))


@pytest.mark.parametrize("fields", [{}, {"kernel": "rbf", "model": "wine"}])
def test_a_matrix_needs_one_of_kernel_and_model(server, fields):
    response = server.client.post("/kernel", json={"X": [[1]]} | fields)

    assert "`model`" in problem(response, 422)["detail"]


def test_overflow_is_refused_and_never_written_as_null(server):
    kernel = {"type": "poly", "degree": 200, "gamma": 4000}

    problem(server.client.post("/kernel", json={"kernel": kernel, "X": [[1], [4]]}), 422)


def test_a_feature_map_reproduces_its_kernel(server):
    kernel = {"type": "poly", "degree": 2, "gamma": 1, "coef0": 0}

    answer = server.client.post("/kernel/feature-map", json={"kernel": kernel, "X": [2, 3]}).json()

    np.testing.assert_allclose(answer["features"], [[4, 6 * np.sqrt(2), 9]])
    assert answer["dimension"] == len(answer["terms"]) == 3


def test_an_indefinite_file_is_refuted_with_a_witness(server):
    gram = np.array([[1, 0.9, 0.1], [0.9, 1, 0.9], [0.1, 0.9, 1]])

    response = server.client.post(
        "/gram/psd", data={"repair": "clip"}, files={"gram": npy_part(gram)}
    )

    answer = response.json()
    witness = np.array(answer["witness"])
    assert (answer["is_psd"], answer["mercer"]) == (False, "invalid")
    assert witness @ gram @ witness == pytest.approx(answer["witness_value"])
    assert answer["repair_distance"] == pytest.approx(0.22377, abs=1e-5)


def test_an_asymmetric_matrix_is_an_answer_and_not_an_error(server):
    answer = server.client.post("/gram/psd", json={"gram": [[1, 2], [0, 1]]}).json()

    assert (answer["is_psd"], answer["is_symmetric"]) == (False, False)
    assert {answer["asymmetry"]["row"], answer["asymmetry"]["column"]} == {0, 1}
