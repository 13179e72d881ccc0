"""What every kernel must do, whatever it is built from."""

import json
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import mercer
from mercer.gram.matrix import evaluate, full_matrix
from mercer.kernels import KERNEL_TYPES, Precomputed, kernel_from_data, parse_kernel
from mercer.rows import Rows
from mercer.workbench import check_psd, kernel_matrix
from tests.kernels.oracles import plain_matrix

NUMBERS_AND_TEXT = [
    {"type": "rbf", "columns": ["a", "c"]},
    {"type": "spectrum", "length": 2, "columns": ["note"]},
]
KERNELS = {
    **{name: name for name in KERNEL_TYPES if name not in ("sum", "product", "precomputed")},
    "homogeneous poly": {"type": "poly", "degree": 2, "coef0": 0},
    "rbf by sigma": {"type": "rbf", "sigma": 0.7},
    "raw spectrum": {"type": "spectrum", "length": 2, "normalize": False},
    "raw subsequence": {"type": "subsequence", "length": 2, "decay": 0.8, "normalize": False},
    "sum": {"type": "sum", "kernels": NUMBERS_AND_TEXT, "weights": [0.5, 2]},
    "product": {"type": "product", "kernels": NUMBERS_AND_TEXT},
    "nested": {
        "type": "sum",
        "kernels": [
            "linear",
            {"type": "product", "kernels": ["cosine", "laplacian"], "columns": ["c", "b"]},
            {"type": "cluster", "components": 3, "columns": ["a", "b"]},
        ],
    },
    "linear cluster": {"type": "cluster", "transfer": "linear", "base": "laplacian"},
    "polynomial cluster": {"type": "cluster", "transfer": "polynomial"},
    "weak manifold": {"type": "manifold", "base": "poly", "neighbors": 3, "strength": 0.1},
}


def make_rows(count, seed):
    random = np.random.default_rng(seed)
    vectors = random.uniform(0, 2, (count, 3))
    vectors[np.arange(count), random.integers(0, 3, count)] = 0
    notes = ["".join(random.choice(list("abé🙂"), random.integers(0, 8))) for _ in range(count)]
    spans = {name: range(i, i + 1) for i, name in enumerate("abc")}
    return Rows(vectors, {"note": np.array(notes, dtype=object)}, spans)


def records(rows, kernel):
    """The columns that the kernel reads, as a user would send them."""
    columns = dict(zip("abc", rows.vectors.T.tolist(), strict=True)) if kernel.reads_vectors else {}
    columns |= {"note": rows.texts["note"].tolist()} if kernel.reads_text else {}
    return [{name: cells[i] for name, cells in columns.items()} for i in range(len(rows))]


ROWS, QUERIES = make_rows(37, seed=0), make_rows(9, seed=1)
SOME, OTHERS = np.array([30, 2, 2, 17, 5]), np.arange(36, 0, -3)


@cache
def case(name):
    kernel = parse_kernel(KERNELS[name]).resolve(ROWS)
    return kernel, plain_matrix(kernel, ROWS, ROWS, ROWS), plain_matrix(kernel, QUERIES, ROWS, ROWS)


def assert_close(actual, expected, tolerance=1e-9):
    assert_allclose(actual, expected, rtol=0, atol=tolerance * max(1, np.abs(expected).max()))


def test_every_type_of_kernel_is_held_to_the_contract():
    covered = {parse_kernel(written).type for written in KERNELS.values()}
    assert covered | {"precomputed"} == set(KERNEL_TYPES)


def test_a_precomputed_matrix_behaves_like_the_kernel_that_made_it():
    _, square, wide = case("rbf")
    rows = Rows(square)
    gram = Precomputed().resolve(rows).gram(rows)
    assert_close(full_matrix(gram), square)
    assert_close(gram.block(SOME, gram.subset(OTHERS)), square[np.ix_(SOME, OTHERS)])
    support = Precomputed().support_gram(Precomputed().support_rows(rows, SOME), np.float64)
    assert_close(full_matrix(support, Rows(wide)), wide[:, SOME])


@pytest.mark.parametrize("name", KERNELS)
class TestEveryKernel:
    def test_its_matrix_is_symmetric_and_follows_the_definition(self, name):
        kernel, square, wide = case(name)
        matrix = full_matrix(kernel.gram(ROWS))
        assert matrix.dtype == np.float64
        assert_array_equal(matrix, matrix.T)
        assert_close(matrix, square)
        assert_close(full_matrix(kernel.gram(ROWS), QUERIES), wide)

    def test_swapping_its_arguments_transposes_the_matrix(self, name):
        kernel, _, wide = case(name)
        assert_close(full_matrix(kernel.gram(QUERIES), ROWS), wide.T)

    def test_one_row_gets_the_values_that_it_gets_in_a_batch(self, name):
        kernel, _, wide = case(name)
        assert_close(full_matrix(kernel.gram(ROWS), QUERIES.take(slice(4, 5))), wide[4:5])

    @pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-5)])
    def test_blocks_and_products_are_parts_of_the_matrix(self, name, precision, tolerance):
        kernel, square, wide = case(name)
        gram = kernel.gram(ROWS, precision)
        targets, block = gram.subset(OTHERS), square[np.ix_(SOME, OTHERS)]
        assert (gram.size, len(targets)) == (len(ROWS), len(OTHERS))
        assert gram.block(SOME, targets).dtype == gram.precision
        assert_close(gram.block(SOME, targets), block, tolerance)
        assert_close(gram.square(SOME), square[np.ix_(SOME, SOME)], tolerance)
        assert_close(gram.diagonal(), square.diagonal(), tolerance)
        weights = np.random.default_rng(0).normal(size=(len(ROWS), 3))
        assert_close(evaluate(gram, gram.function(weights), QUERIES), wide @ weights, tolerance)
        for some in (weights[:5, 0].copy(), weights[:5], csr_array(weights[:5])):
            assert_close(gram.apply(SOME, some, targets), block.T @ some, tolerance)

    def test_sparse_rows_give_the_values_of_dense_ones(self, name):
        _, _, wide = case(name)
        rows, queries = (replace(r, vectors=csr_array(r.vectors)) for r in (ROWS, QUERIES))
        assert_close(
            full_matrix(parse_kernel(KERNELS[name]).resolve(rows).gram(rows), queries), wide
        )

    def test_the_order_of_the_rows_does_not_matter(self, name):
        _, _, wide = case(name)
        kernel = parse_kernel(KERNELS[name]).resolve(ROWS.take(slice(None, None, -1)))
        assert_close(full_matrix(kernel.gram(ROWS), QUERIES), wide)

    def test_it_leaves_its_rows_alone(self, name):
        rows = make_rows(37, seed=0)
        full_matrix(parse_kernel(KERNELS[name]).resolve(rows).gram(rows), rows)
        assert_array_equal(rows.vectors, ROWS.vectors)

    def test_a_claim_to_be_an_inner_product_holds(self, name):
        kernel, _, _ = case(name)
        report = check_psd(kernel=KERNELS[name], X=records(ROWS, kernel))
        assert report.is_psd == kernel.is_mercer == (name != "sigmoid")
        assert report.mercer == ("invalid" if name == "sigmoid" else "valid")

    def test_it_is_stored_as_plain_data_that_gives_the_same_values(self, name):
        kernel, _, _ = case(name)
        stored = pickle.dumps(kernel.to_data())
        assert b"mercer" not in stored
        restored = kernel_from_data(pickle.loads(stored))
        assert restored.model_dump() == kernel.model_dump()
        assert_array_equal(*(full_matrix(k.gram(ROWS), QUERIES) for k in (restored, kernel)))

    def test_its_echo_is_short_resolved_and_accepted_back(self, name):
        kernel, _, wide = case(name)
        echo = kernel.model_dump_json(exclude_none=True)
        assert len(echo) < 600
        assert '"scale"' not in echo
        answer = kernel_matrix(json.loads(echo), records(ROWS, kernel), records(QUERIES, kernel))
        assert answer.shape == (len(ROWS), len(QUERIES))
        assert_close(answer.matrix, wide.T)

    @pytest.mark.parametrize(
        "options",
        [
            {"task": "classification"},
            {"task": "regression"},
            {"task": "regression", "method": "ridge"},
            {"task": "outlier"},
            {"task": "embedding"},
        ],
        ids=lambda options: " ".join(options.values()),
    )
    def test_it_trains_each_learner_as_its_matrix_would(self, name, options, tmp_path):
        kernel, square, wide = case(name)
        labelled = options["task"] in ("classification", "regression")
        y = (ROWS.vectors[:, 0] > 0.7).astype(int) if labelled else None
        uses_solver = options["task"] != "embedding" and "method" not in options
        options = options | {"scale": "none"} | ({"tol": 1e-8} if uses_solver else {})
        echo = kernel.model_dump(exclude_none=True)
        mercer.train(records(ROWS, kernel), y, kernel=echo, **options).save(tmp_path / "model")
        model = mercer.load(tmp_path / "model")
        reference = mercer.train(square, y, kernel="precomputed", **options)
        assert_close(
            model.expansion(model.encode(records(QUERIES, kernel))),
            reference.expansion(reference.encode(wide)),
            1e-5,
        )
