import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel

from mercer.errors import Cancelled, LimitExceeded
from mercer.learners.ridge import Ridge
from mercer.learners.voting import class_scores
from mercer.monitor import Monitor
from tests.learners.fitting import GAMMA, bands, fit, outputs, wave

QUERIES, _ = wave(40, seed=1)


@pytest.mark.parametrize(
    ("rows", "alpha"), [(1, 1.0), (150, 1.0), (1500, 1.0), (1500, 1e-5)], ids=str
)
def test_predictions_match_scikit_learn(rows, alpha):
    X, y = wave(rows)
    weights = np.random.default_rng(2).uniform(0.1, 3, rows)
    oracle = KernelRidge(alpha=alpha, kernel="rbf", gamma=GAMMA).fit(X, y, weights)
    fitted = fit(Ridge(alpha), X, y, weights=weights)
    np.testing.assert_allclose(outputs(fitted, QUERIES)[:, 0], oracle.predict(QUERIES), atol=1e-6)
    np.testing.assert_allclose(fitted.fitted, oracle.predict(X), atol=1e-6)
    assert fitted.kkt_violation < 1e-8


@pytest.mark.parametrize("kernel", ["linear", "poly", "laplacian", "cosine"])
def test_other_kernels_match_scikit_learn(kernel):
    X, y = wave(1200)
    parameters = {"gamma": GAMMA} if kernel in ("poly", "laplacian") else {}
    expected = KernelRidge(kernel=kernel, **parameters).fit(X, y).predict(QUERIES)
    fitted = fit(Ridge(), X, y, kernel={"type": kernel, **parameters})
    np.testing.assert_allclose(outputs(fitted, QUERIES)[:, 0], expected, atol=1e-6)


def test_rows_of_weight_zero_take_no_part_even_in_a_precomputed_matrix():
    X, y = wave(60)
    used = np.arange(60) % 3 > 0
    fitted = fit(Ridge(), rbf_kernel(X, gamma=GAMMA), y, kernel="precomputed", weights=used)
    oracle = KernelRidge(kernel="rbf", gamma=GAMMA).fit(X[used], y[used])
    np.testing.assert_array_equal(fitted.support, np.flatnonzero(used))
    np.testing.assert_allclose(fitted.outputs(np.arange(60))[:, 0], oracle.predict(X), atol=1e-10)


@pytest.mark.parametrize(("rows", "classes"), [(200, 2), (200, 3), (1600, 5)])
def test_the_label_is_the_class_that_scores_highest_against_the_rest(rows, classes):
    X, y = wave(rows)
    codes = bands(y, classes)
    oracle = KernelRidge(kernel="rbf", gamma=GAMMA).fit(X, np.eye(classes)[codes])
    expected = oracle.predict(X).argmax(axis=1)
    fitted = fit(Ridge(classes=classes), X, codes)
    np.testing.assert_array_equal(class_scores(outputs(fitted, X), classes).argmax(1), expected)
    np.testing.assert_array_equal(fitted.fitted, expected)


@pytest.mark.parametrize("rows", [100, 1100])
def test_an_indefinite_kernel_still_solves_the_system(rows):
    X, y = wave(rows)
    matrix = sigmoid_kernel(X, gamma=1, coef0=0) + np.eye(rows)
    assert np.linalg.eigvalsh(matrix)[0] < 0
    fitted = fit(Ridge(), X, y, kernel={"type": "sigmoid", "gamma": 1})
    np.testing.assert_allclose(matrix @ fitted.coefficients[:, 0], y, atol=1e-7)


def test_a_matrix_past_the_limits_is_refused_with_the_remedy():
    with pytest.raises(LimitExceeded, match="`approximate`"):
        fit(Ridge(), *wave(100_000))


def test_a_fit_can_be_cancelled():
    with pytest.raises(Cancelled):
        fit(Ridge(), *wave(50), monitor=Monitor(should_stop=lambda: True))
