import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from sklearn.preprocessing import StandardScaler

import mercer
from mercer.errors import InvalidInput, LimitExceeded
from mercer.workbench import check_psd, kernel_matrix

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.uniform(0, 2, (600, 7)), RANDOM.uniform(0, 2, (530, 7))
PEOPLE = [{"age": 30, "note": "likes tea"}, {"age": 31, "note": "likes jam"}]


def test_a_flat_list_is_one_vector():
    answer = kernel_matrix("linear", [1, 2, 3], [4, 5, 6])
    assert (answer.matrix.tolist(), answer.shape) == ([[32]], (1, 1))


@pytest.mark.parametrize(
    "name", ["linear", "poly", "rbf", "sigmoid", "laplacian", "chi2", "cosine"]
)
def test_matrices_of_many_tiles_match_scikit_learn(name):
    for others in (None, Y):
        answer = kernel_matrix(name, X, others)
        expected = pairwise_kernels(X, others, name, **answer.kernel.model_dump(exclude={"type"}))
        assert_allclose(answer.matrix, expected, rtol=1e-11)


def test_float32_rows_give_float64_values():
    narrow = X[:20].astype(np.float32)
    matrix = kernel_matrix({"type": "rbf", "gamma": 1}, narrow).matrix
    assert_allclose(matrix, rbf_kernel(narrow.astype(np.float64), gamma=1), rtol=1e-12)


def test_a_model_applies_its_own_preprocessing():
    model = mercer.train(X[:50], X[:50, 0] > 1)
    scaler = StandardScaler().fit(X[:50])
    expected = rbf_kernel(*map(scaler.transform, (Y[:4], X[:3])), gamma=model.kernel.gamma)
    assert_allclose(kernel_matrix(model, Y[:4], X[:3]).matrix, expected)
    assert check_psd(kernel=model, X=Y[:4]).mercer == "valid"


def test_each_part_reads_its_own_columns():
    parts = [
        {"type": "rbf", "gamma": 1, "columns": ["age"]},
        {"type": "spectrum", "columns": ["note"]},
    ]
    total = kernel_matrix({"type": "sum", "kernels": parts}, PEOPLE).matrix[0, 1]
    assert total == pytest.approx(np.exp(-1) + 4 / 7)


def test_columns_with_no_names_are_chosen_by_position():
    parts = [{"type": "linear", "columns": [0, 2]}, {"type": "linear", "columns": [1]}]
    product = {"type": "product", "kernels": parts}
    assert kernel_matrix(product, [1, 2, 3], [4, 5, 6]).matrix.tolist() == [[22 * 10]]


@pytest.mark.parametrize(
    ("columns", "message"), [(["height"], "names 'height'"), (["note"], "only the text in 'note'")]
)
def test_a_part_with_the_wrong_columns_is_refused(columns, message):
    parts = [{"type": "rbf", "columns": columns}, {"type": "spectrum", "columns": ["note"]}]
    with pytest.raises(InvalidInput, match=message):
        kernel_matrix({"type": "sum", "kernels": parts}, PEOPLE)


@pytest.mark.parametrize(
    "kernel",
    ["spectrum", {"type": "product", "kernels": [{"type": "subsequence", "columns": ["note"]}]}],
)
def test_a_column_that_no_part_reads_is_reported(kernel):
    (warning,) = kernel_matrix(kernel, PEOPLE).warnings
    assert warning.code == "unread_column"
    assert "'age'" in warning.message


def test_chi2_names_a_negative_cell():
    chi2 = {"type": "chi2", "gamma": 1}
    with pytest.raises(InvalidInput, match=r"`Y`.*row 1, column 1 is -2"):
        kernel_matrix(chi2, [1], [-2])
    with pytest.raises(InvalidInput, match=r"`Y`.*row 700, column 1 is -2"):
        kernel_matrix(chi2, [1], [[1]] * 699 + [[-2]])
    with pytest.raises(InvalidInput, match="row 2, column 1 is -2"):
        kernel_matrix(chi2, [[1], [-2]])


def test_chi2_of_two_zeros_is_one():
    assert kernel_matrix({"type": "chi2", "gamma": 1}, [0], [0]).matrix.tolist() == [[1]]


@pytest.mark.parametrize(
    "kernel",
    [
        {"type": "poly", "degree": 200, "gamma": 4000},
        {"type": "sum", "kernels": ["linear", "linear"], "weights": [1e308, 1e308]},
        {"type": "product", "kernels": [{"type": "poly", "degree": 200, "gamma": 1}] * 2},
    ],
    ids=lambda kernel: kernel["type"],
)
def test_overflow_is_refused(kernel):
    with pytest.raises(InvalidInput, match="magnitude"):
        kernel_matrix(kernel, [[1], [2], [3], [4]])


def test_rows_of_another_width_are_refused():
    with pytest.raises(InvalidInput, match="Y"):
        kernel_matrix("rbf", [[1, 2]], [[1, 2, 3]])


def test_a_matrix_past_the_limit_is_refused():
    with pytest.raises(LimitExceeded, match="MERCER_MAX_MATRIX_CELLS"):
        kernel_matrix("rbf", np.zeros((20_001, 1)))
