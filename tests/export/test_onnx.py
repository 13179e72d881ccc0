"""onnxruntime gives the model's own answers, from raw columns."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
from onnxruntime import InferenceSession
from scipy.sparse import random_array
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics.pairwise import rbf_kernel

import mercer
from mercer.errors import InvalidInput
from mercer.export import to_onnx

X, CULTIVAR = load_wine(return_X_y=True)
QUERIES = X * np.random.default_rng(0).uniform(0.8, 1.2, X.shape)


def birds(rows, seed):
    """A table with every kind of column, and gaps."""
    random = np.random.default_rng(seed)
    species = random.integers(0, 3, rows)
    table = pd.DataFrame(
        {
            "island": np.array(["Dream", "Biscoe", "Île Nord"])[
                (species + random.poisson(0.4, rows)) % 3
            ],
            "beak": random.normal(40 + 4 * species, 3),
            "mass": random.normal(4000 + 300 * species, 400),
            "sex": random.choice(["male", "female", None], rows, p=[0.45, 0.45, 0.1]),
            "ringed": random.random(rows) < 0.3 + 0.2 * species,
            "seen": pd.to_datetime(19000 + 30 * species + random.integers(0, 90, rows), unit="D"),
            "survey": 7,
            "species": np.array(["Adélie", "Gentoo", "Chinstrap"])[species],
        }
    )
    table.loc[random.random(rows) < 0.1, "beak"] = np.nan
    return table


def as_input(column, kind):
    if kind == "tensor(string)":
        return column.fillna("").to_numpy(dtype=object)
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return column.to_numpy(dtype=float)


def run(model, queries):
    content = to_onnx(model)
    onnx.checker.check_model(content, full_check=True)
    session = InferenceSession(content)
    if isinstance(queries, pd.DataFrame):
        feed = {i.name: as_input(queries[i.name], i.type)[:, None] for i in session.get_inputs()}
    else:
        feed = {"X": queries}
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def assert_same_answers(model, queries):
    expected = model.answer(queries, scores=model.card.task in ("classification", "outlier"))
    fields = {name: getattr(expected, name) for name in ("predictions", "scores", "probabilities")}
    answers = run(model, queries)
    assert set(answers) == {name for name, field in fields.items() if field is not None}
    for name, answer in answers.items():
        assert answer.shape == fields[name].shape
        if answer.dtype.kind == "f":
            np.testing.assert_allclose(answer, fields[name], atol=1e-6, rtol=1e-6, err_msg=name)
        else:
            assert answer.tolist() == fields[name].tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"target": "species"},
        {"target": "species", "probability": True},
        {"target": "species", "method": "ridge"},
        {"target": "species", "approximate": 30},
        {"target": "species", "nu": 0.4, "scale": "minmax"},
        {"target": "species", "features": ["island", "sex"], "class_weight": {"Gentoo": 1.3}},
        {"target": "ringed", "probability": True},
        {"target": "mass"},
        {"target": "mass", "method": "ridge"},
        {"task": "outlier"},
        {"task": "embedding", "components": 3},
    ],
    ids=str,
)
def test_a_mixed_table_gives_the_same_answers(options):
    assert_same_answers(mercer.train(birds(200, 0), **options), birds(100, 1))


@pytest.mark.parametrize(
    "kernel",
    [
        "linear",
        "poly",
        {"type": "sigmoid", "gamma": 0.01, "coef0": -0.5},
        "laplacian",
        "chi2",
        "cosine",
        {"type": "sum", "kernels": ["rbf", "linear"], "weights": [2, 0.1]},
        {"type": "product", "kernels": ["laplacian", {"type": "sum", "kernels": ["rbf", "poly"]}]},
    ],
    ids=str,
)
def test_every_vector_kernel_gives_the_same_answers(kernel):
    assert_same_answers(mercer.train(X, CULTIVAR, kernel=kernel), QUERIES)


def test_each_part_of_a_sum_reads_its_own_columns():
    parts = [
        {"type": "rbf", "columns": ["mass", "beak"]},
        {"type": "linear", "columns": ["island"]},
    ]
    model = mercer.train(birds(200, 0), target="species", kernel={"type": "sum", "kernels": parts})
    assert_same_answers(model, birds(100, 1))


def test_a_precomputed_model_takes_kernel_values():
    model = mercer.train(rbf_kernel(X, gamma=1e-4), CULTIVAR, kernel="precomputed")
    assert_same_answers(model, rbf_kernel(QUERIES[:20], X, gamma=1e-4))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_sparse_model_takes_dense_rows(kernel):
    rows = random_array((80, 3000), density=0.005, format="csr", rng=0)
    assert_same_answers(mercer.train(rows[:60], np.arange(60) % 3, kernel=kernel), rows.toarray())


def test_many_classes_are_coupled_the_same():
    rows, labels = make_blobs(300, 4, centers=12, cluster_std=3, random_state=0)
    assert_same_answers(mercer.train(rows, labels, probability=True), rows + 0.5)


@pytest.mark.parametrize("labels", [[False, True], [-3, 8], [0.5, 1.5], ["no", "sí"]], ids=str)
def test_labels_keep_their_type(labels):
    model = mercer.train(X, [labels[int(code > 0)] for code in CULTIVAR])
    predictions = run(model, X)["predictions"].tolist()
    assert {(type(one), one) for one in predictions} == {(type(one), one) for one in labels}


def test_unseen_missing_and_respelt_categories_mean_the_same():
    model = mercer.train(birds(200, 0), target="species")
    queries = birds(6, 1).assign(island=["Atlantis", None, "NA", "DREAM", " Biscoe", "île nord"])
    assert_same_answers(model, queries.assign(mass=np.nan))


def test_far_apart_groups_of_close_rows_lose_no_digits():
    rows = np.array([0, 1, 2, 3, 1.7e9, 1.7e9 + 1, 1.7e9 + 2, 1.7e9 + 3])[:, None]
    kernel = {"type": "rbf", "gamma": 1}
    model = mercer.train(rows, [0, 0, 1, 1] * 2, kernel=kernel, scale="none")
    assert_same_answers(model, rows + 0.25)


def test_columns_may_have_any_name():
    table = pd.DataFrame(X[:, :4], columns=["_0", "__1", "predictions", "a b/é"])
    model = mercer.train(table, CULTIVAR)
    assert run(model, table)["predictions_"].tolist() == model.predict(table).tolist()


def test_the_file_carries_the_card():
    model = mercer.train(birds(200, 0), target="species")
    metadata = InferenceSession(to_onnx(model)).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["card"])["classes"] == ["Adélie", "Chinstrap", "Gentoo"]


@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        ("spectrum", "spectrum"),
        ({"type": "sum", "kernels": ["subsequence"]}, "subsequence"),
    ],
)
def test_a_string_kernel_is_refused_by_name(kernel, name):
    model = mercer.train(["abab", "abba", "cdcd", "cddc"], [0, 0, 1, 1], kernel=kernel)
    with pytest.raises(InvalidInput, match=f"The {name} kernel.*joblib"):
        to_onnx(model)


@pytest.mark.parametrize("kernel", ["cluster", "manifold"])
def test_a_learnt_kernel_is_refused_by_name(kernel):
    with pytest.raises(InvalidInput, match=f"The {kernel} kernel"):
        to_onnx(mercer.train(X, CULTIVAR, kernel=kernel))


def test_a_model_too_large_for_the_format_is_refused_before_it_is_built():
    rows = random_array((400, 1_000_000), density=1e-5, format="csr", rng=0)
    with pytest.raises(InvalidInput, match="holds 2 GB"):
        to_onnx(mercer.train(rows, np.arange(400) % 2))
