import numpy as np
import pytest
from sklearn import decomposition

from mercer.errors import InvalidInput, LimitExceeded
from mercer.learners.pca import KernelPCA
from tests.learners.fitting import GAMMA, fit, outputs, wave

QUERIES, _ = wave(40, seed=1)


@pytest.mark.parametrize(("rows", "components"), [(30, 2), (200, 12), (900, 1), (900, 7)])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_coordinates_and_their_signs_match_scikit_learn(kernel, rows, components):
    X, _ = wave(rows)
    oracle = decomposition.KernelPCA(components, kernel=kernel, gamma=GAMMA, random_state=0).fit(X)
    fitted = fit(KernelPCA(components), X, kernel={"type": kernel, "gamma": GAMMA})
    np.testing.assert_allclose(outputs(fitted, QUERIES), oracle.transform(QUERIES), atol=1e-7)


@pytest.mark.parametrize("rows", [40, 600])
def test_a_weight_is_a_repeated_row(rows):
    X, _ = wave(rows)
    weights = np.random.default_rng(2).integers(0, 4, rows)
    weighted = outputs(fit(KernelPCA(3), X, weights=weights), QUERIES)
    repeated = outputs(fit(KernelPCA(3), X.repeat(weights, axis=0)), QUERIES)
    np.testing.assert_allclose(weighted, repeated, atol=1e-8)


def test_row_order_changes_no_sign():
    X, _ = wave(500)
    forward, backward = (outputs(fit(KernelPCA(4), rows), QUERIES) for rows in (X, X[::-1]))
    np.testing.assert_allclose(forward, backward, atol=1e-8)


def test_equal_variances_are_all_found():
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    coordinates = outputs(fit(KernelPCA(2), X), X)
    covariance = coordinates.T @ coordinates
    np.testing.assert_allclose(covariance / covariance[0, 0], np.eye(2), atol=1e-8)


def test_a_large_offset_does_not_disturb_linear_components():
    X, _ = wave(100)
    near, far = (outputs(fit(KernelPCA(2), Z, kernel="linear"), Z) for Z in (X, X + 1e8))
    np.testing.assert_allclose(far, near, atol=1e-5)


@pytest.mark.parametrize("rows", [20, 600])
def test_components_past_the_rank_are_zero_with_a_warning(rows):
    X, _ = wave(rows, width=2)
    fitted = fit(KernelPCA(4), X, kernel="linear")
    coordinates = outputs(fitted, X)
    np.testing.assert_allclose(coordinates[:, :2].var(axis=0).sum(), X.var(axis=0).sum())
    assert not coordinates[:, 2:].any()
    assert [notice.code for notice in fitted.notices] == ["zero_components"]


def test_equal_rows_have_no_components():
    X = np.full((5, 2), 3.0)
    assert not outputs(fit(KernelPCA(2), X), X).any()


def test_more_components_than_rows_are_refused():
    with pytest.raises(InvalidInput, match="at most 3 components"):
        fit(KernelPCA(4), wave(3)[0])


def test_a_matrix_past_the_limits_is_refused_with_the_remedy():
    with pytest.raises(LimitExceeded, match="`approximate`"):
        fit(KernelPCA(), wave(100_000)[0])
