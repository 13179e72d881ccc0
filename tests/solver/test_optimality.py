import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mercer.errors import InvalidInput
from mercer.kernels import Linear, Polynomial, Rbf
from mercer.learners.svm import Classifier, Regressor
from tests.solver.oracle import classifier_violation, fit, violation


def noisy(rng, size, width=4):
    X = rng.normal(size=(size, width))
    return X, (X[:, 0] * X[:, 1] + 0.4 * rng.normal(size=size) > 0).astype(int)


def plane(rng, size):
    return noisy(rng, size, 2)


def wide(rng, size):
    X, y = noisy(rng, size, 200)
    X[:, 2:60] += 0.3 * y[:, None]
    return X, y


def heavy_tails(rng, size):
    X = rng.standard_cauchy(size=(size, 4))
    return X, (np.tanh(X).sum(axis=1) + 0.5 * rng.normal(size=size) > 0).astype(int)


def far_outliers(rng, size):
    X, y = noisy(rng, size)
    X[: size // 10] += 1e7
    return X, y


def conflicting_duplicates(rng, size):
    X, y = noisy(rng, size // 4)
    flipped = rng.random(4 * len(y)) < 0.3
    return np.tile(X, (4, 1)), np.tile(y, 4) ^ flipped


def one_hot(rng, size):
    X = (rng.random((size, 40)) < 0.15).astype(float)
    return X, (X[:, :8].sum(axis=1) + 0.5 * rng.normal(size=size) > 1).astype(int)


def rare_class(rng, size):
    X, _ = noisy(rng, size)
    return X, (np.arange(size) < 3).astype(int)


DATA = [noisy, plane, wide, heavy_tails, far_outliers, conflicting_duplicates, one_hot, rare_class]


def assert_optimal(fitted, true_violation, tol):
    assert true_violation <= tol
    assert fitted.kkt_violation == pytest.approx(true_violation, abs=tol / 100 + 1e-7)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    data=st.sampled_from(DATA),
    size=st.sampled_from([20, 200, 700]),
    C=st.sampled_from([0.01, 1, 100, 1e3, 1e5]),
    width_factor=st.sampled_from([0.1, 1, 30]),
    tol=st.sampled_from([1e-3, 1e-6]),
    seed=st.integers(0, 1000),
)
def test_the_reported_violation_is_true_in_float64(data, size, C, width_factor, tol, seed):
    X, y = data(np.random.default_rng(seed), size)
    fitted = fit(Classifier(2, C, tol=tol), Rbf(gamma=width_factor / X.shape[1]), X, y)
    assert_optimal(fitted, classifier_violation(fitted, X, y, C), tol)


@pytest.mark.parametrize("C", [1, 1e3])
@pytest.mark.parametrize("data", DATA)
def test_problems_larger_than_a_working_set_are_solved(data, C):
    X, y = data(np.random.default_rng(0), 4500)
    fitted = fit(Classifier(2, C), Rbf(gamma=1 / X.shape[1]), X, y)
    assert_optimal(fitted, classifier_violation(fitted, X, y, C), 1e-3)


def test_more_free_variables_than_a_block_holds():
    X, y = noisy(np.random.default_rng(0), 5000, 10)
    fitted = fit(Classifier(2, 10), Rbf(gamma=3.0), X, y)
    assert len(fitted.support) > 4500
    assert_optimal(fitted, classifier_violation(fitted, X, y, 10), 1e-3)


@pytest.mark.parametrize("C", [1, 1e5])
@pytest.mark.parametrize("kernel", [Linear(), Polynomial(degree=2)])
@pytest.mark.parametrize("data", [noisy, conflicting_duplicates, one_hot])
def test_singular_kernel_matrices_are_solved(data, kernel, C):
    X, y = data(np.random.default_rng(1), 600)
    fitted = fit(Classifier(2, C), kernel, X, y)
    assert_optimal(fitted, classifier_violation(fitted, X, y, C), 1e-3)


@pytest.mark.parametrize(("C", "unit"), [(1, 1), (1e4, 1), (1e5, 1e5)])
@pytest.mark.parametrize("data", [noisy, plane, wide, far_outliers, conflicting_duplicates])
def test_regression_is_optimal(data, C, unit):
    rng = np.random.default_rng(2)
    X, _ = data(rng, 600)
    y = unit * (5 + np.sin(2 * X[:, 0]) + 0.2 * rng.normal(size=len(X)))
    fitted = fit(Regressor(C, 0.1 * unit), Rbf(gamma=1 / X.shape[1]), X, y)
    assert_optimal(fitted, violation(fitted, X, y, -C, C, 0.1 * unit), 1e-3)


def test_a_tolerance_beyond_float64_is_refused_with_its_cause():
    X, y = noisy(np.random.default_rng(0), 300)
    with pytest.raises(InvalidInput, match="scale the features") as refusal:
        fit(Classifier(2, 1e6), Linear(), X * 1e6, y)
    assert refusal.value.code == "not_converged"


def test_a_bound_beyond_float32_on_conflicting_rows_is_refused():
    X, y = conflicting_duplicates(np.random.default_rng(0), 3000)
    with pytest.raises(InvalidInput, match="lower `C`"):
        fit(Classifier(2, 1e40), Rbf(), X, y)
