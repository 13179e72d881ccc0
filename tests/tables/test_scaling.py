"""Filling and scaling, against scikit-learn and against repeated rows."""

import numpy as np
import pytest
from scipy.sparse import issparse, random_array
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from mercer.errors import InvalidInput
from mercer.tables import Encoder, as_matrix, as_table, as_weights
from tests.tables.samples import frame, vectors


def with_gaps(seed):
    random = np.random.default_rng(seed)
    rows = random.normal(5, 3, (40, 4))
    rows[:, :3][random.random((40, 3)) < 0.2] = np.nan
    return rows


def encoded(rows, **options):
    return np.array(vectors(Encoder.learn(as_table(rows), **options), rows))


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("standard", StandardScaler()), ("minmax", MinMaxScaler((-1, 1))), ("none", "passthrough")],
)
def test_matches_scikit_learn(scale, scaler):
    rows = with_gaps(0)
    rows.flags.writeable = False
    query = np.vstack([with_gaps(1), np.full(4, np.nan)])
    expected = make_pipeline(SimpleImputer(strategy="median"), scaler).fit(rows).transform(query)
    encoder = Encoder.learn(as_table(rows), scale=scale)
    np.testing.assert_allclose(vectors(encoder, query), expected, atol=1e-12)


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize("seed", range(8))
def test_a_weight_is_a_repeated_row(scale, seed):
    table = as_table(frame(12))
    weights = np.random.default_rng(seed).integers(0, 4, 12)
    whole = Encoder.learn(table, scale=scale)
    weighted = whole.relearn(table, weights / 10)
    repeated = whole.relearn(table.take(np.arange(12).repeat(weights)), None)
    np.testing.assert_allclose(vectors(weighted, table), vectors(repeated, table), atol=1e-12)


def test_rows_of_no_weight_leave_no_category():
    table = as_table({"x": [1, 2, 3], "kind": ["a", "b", "c"]})
    assert Encoder.learn(table, weights=np.array([1.0, 1, 0])).report[1].categories == ["a", "b"]


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1), (0, 1e300), (0, 5e307), (0, 1e-300)])
def test_offsets_and_magnitudes_do_not_matter(offset, unit):
    steps = np.arange(4.0)[:, None]
    np.testing.assert_allclose(encoded(offset + unit * steps), encoded(steps), rtol=1e-12)


def test_a_constant_column_is_harmless_whatever_the_query_holds():
    table = as_table([[1, 0.3], [3, 0.1 + 0.2]])
    assert vectors(Encoder.learn(table), [[3, 1e6]]) == [[1, 0]]
    assert vectors(Encoder.learn(table, keep_constant=True), [[3, 5.3]])[0] == pytest.approx([1, 5])


def test_wide_sparse_data_stays_sparse_and_unscaled():
    matrix = random_array((50, 5000), density=0.01, rng=0)
    encoder = Encoder.learn(as_table(matrix))
    rows, _ = encoder.encode(as_table(matrix))
    assert (issparse(rows.vectors), encoder.scale, encoder.depends_on_rows) == (True, "none", False)
    assert (rows.vectors != matrix).nnz == 0


def test_narrow_sparse_data_is_scaled_as_dense_data_is():
    matrix = random_array((50, 6), density=0.5, rng=0)
    np.testing.assert_allclose(encoded(matrix), encoded(matrix.toarray()))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ([[1, 2, 3], [4]], r"X\[1\] \(row 2\) has 1 values"),
        ([[1, 2], {"a": 1}], r"X\[1\].*one form"),
        ([], "no rows"),
        ([[]], "no columns"),
        ("1,2", "list of rows"),
        ([[1, 2, 3]], "width 3, but 2"),
        ([[1, 2], [3, np.inf]], r"X\[1\]\[1\].*infinite"),
        ([[1, 2], [3, 10**400]], "infinite"),
        ([[1, 2], [3, "x"]], "'x' in row 2"),
        ([[1, 2], [3, [4]]], r"\[4\] in row 2"),
        ([[1, 1e308]], "overflows"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        (np.ones((1, 2), dtype=complex), "not a number"),
    ],
)
def test_bad_rows_are_named(query, message):
    encoder = Encoder.learn(as_table([[0, 0], [1, 1e-3]]))
    with pytest.raises(InvalidInput, match=message):
        vectors(encoder, query)


def test_what_is_used_verbatim_may_have_no_gap():
    with pytest.raises(InvalidInput, match=r"gram\[0\]\[1\].*missing"):
        as_matrix([[1, None], [0, 1]], "gram")
    with pytest.raises(InvalidInput, match="missing"):
        vectors(Encoder.verbatim(as_table([[1, 2]])), [[1, None]])


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -1], "-1 in row 2"), ([0, 0], "zero"), ([1, None], "missing"), ([1], "2 rows")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InvalidInput, match=message):
        as_weights(weights, 2)
