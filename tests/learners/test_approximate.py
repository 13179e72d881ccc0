import math
import tracemalloc

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn import linear_model
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from mercer import threads
from mercer.errors import Cancelled, InvalidInput, LimitExceeded
from mercer.learners.approximate import Approximate
from mercer.learners.pca import KernelPCA
from mercer.learners.ridge import Ridge
from mercer.learners.svm import Classifier, Regressor
from mercer.learners.voting import class_scores
from mercer.monitor import Monitor
from mercer.rows import Rows
from tests.learners.fitting import GAMMA, bands, fit, outputs, wave

STREAMED = 6000
"""More rows than are ever held as features."""

QUERIES, QUERY_VALUES = wave(500, seed=1)
LEARNERS = pytest.mark.parametrize(
    "learner", [Classifier(2), Regressor(), Ridge(), KernelPCA()], ids=lambda x: type(x).__name__
)


def targets_for(learner, values):
    return bands(values, learner.classes) if isinstance(learner, Classifier) else values


def nystroem(fitted, X):
    """scikit-learn's feature map for the landmarks of a fit."""
    landmarks = X[fitted.support]
    return Nystroem(gamma=GAMMA, n_components=len(landmarks)).fit(landmarks).transform


@threads.serial_blas()
def rounded_optimum(features, y, weights, excess, width):
    """(w, b) for a loss of excess²/2·width up to `width`, which is linear beyond."""

    def objective(point):
        errors, slopes = excess(y, features @ point[:-1] + point[-1])
        within = errors.clip(0, width)
        pull = weights * slopes * within / width
        value = point[:-1] @ point[:-1] / 2 + weights @ (within * (errors - within / 2)) / width
        return value, np.append(point[:-1] + pull @ features, pull.sum())

    start = np.zeros(features.shape[1] + 1)
    point = minimize(objective, start, jac=True, method="BFGS").x
    return point[:-1], point[-1]


def hinge(codes, scores):
    return 1 - (2 * codes - 1) * scores, 1 - 2 * codes


def tube(values, predictions):
    return np.abs(predictions - values) - 0.1, np.sign(predictions - values)


@pytest.mark.parametrize("rows", [STREAMED, 20_000])
@pytest.mark.parametrize(("learner", "excess"), [(Classifier(2), hinge), (Regressor(), tube)])
def test_a_streamed_fit_is_the_optimum_of_the_documented_loss(learner, excess, rows):
    X, values = wave(rows)
    y, weights = targets_for(learner, values), np.random.default_rng(2).uniform(0, 2, rows)
    fitted = fit(Approximate(learner, 30), X, y, weights=weights)
    unit = 1 if excess is hinge else math.sqrt(np.cov(y, aweights=weights, ddof=0))
    embed = nystroem(fitted, X)
    normal, intercept = rounded_optimum(embed(X), y, weights, excess, 0.1 * unit)
    expected = embed(QUERIES) @ normal + intercept
    np.testing.assert_allclose(outputs(fitted, QUERIES)[:, 0], expected, atol=1e-3)
    assert 0 < fitted.kkt_violation <= 1e-3


def test_with_every_row_a_landmark_the_fit_is_exact():
    X, y = wave(200)
    codes = bands(y, 2)
    scores = outputs(fit(Approximate(Classifier(2, tol=1e-6)), X, codes), QUERIES)[:, 0]
    values = outputs(fit(Approximate(Regressor(tol=1e-6)), X, y), QUERIES)[:, 0]
    classifier, regressor = SVC(gamma=GAMMA, tol=1e-6), SVR(gamma=GAMMA, tol=1e-6)
    np.testing.assert_allclose(scores, classifier.fit(X, codes).decision_function(QUERIES), 0, 1e-4)
    np.testing.assert_allclose(values, regressor.fit(X, y).predict(QUERIES), atol=1e-4)


@pytest.mark.parametrize("width", [2, 5, 100])
def test_ridge_matches_scikit_learn_on_the_same_landmarks(width):
    X, y = wave(STREAMED, width)
    X *= math.sqrt(5 / width)
    weights = np.random.default_rng(2).uniform(0, 2, len(y))
    fitted = fit(Approximate(Ridge(0.5), 40), X, y, weights=weights)
    features = nystroem(fitted, X)(X)
    expected = linear_model.Ridge(0.5, fit_intercept=False).fit(features, y, weights)
    np.testing.assert_allclose(outputs(fitted, X)[:, 0], expected.predict(features), atol=2e-3)
    assert fitted.kkt_violation <= 1e-4


def test_components_match_scikit_learn_on_the_same_landmarks():
    X, _ = wave(STREAMED)
    weights = np.random.default_rng(2).integers(0, 3, len(X))
    fitted = fit(Approximate(KernelPCA(3), 40), X, weights=weights)
    features = nystroem(fitted, X)(X.repeat(weights, axis=0))
    expected = PCA(3).fit_transform(features)
    expected *= np.sign(expected[np.abs(expected).argmax(axis=0), range(3)])
    np.testing.assert_allclose(outputs(fitted, X.repeat(weights, axis=0)), expected, atol=1e-3)


@pytest.mark.parametrize("learner", [Classifier(4), Ridge(classes=4)])
def test_many_classes_are_about_as_accurate_as_the_exact_fit(learner):
    X, y = wave(3000)
    codes = bands(np.concatenate([y, QUERY_VALUES]), 4)

    def accuracy(candidate):
        scores = class_scores(outputs(fit(candidate, X, codes[:3000]), QUERIES), 4)
        return np.mean(scores.argmax(axis=1) == codes[3000:])

    assert accuracy(Approximate(learner, 400)) >= accuracy(learner) - 0.02


def test_a_class_of_no_weight_is_never_predicted():
    X = np.array([[0.0], [1], [10], [11], [20], [21]])
    codes, weights = np.array([0, 0, 1, 1, 2, 2]), [0, 0, 1, 1, 1, 1]
    fitted = fit(Approximate(Classifier(3)), X, codes, kernel="linear", weights=weights)
    assert class_scores(outputs(fitted, X), 3).argmax(axis=1).tolist() == [1, 1, 1, 1, 2, 2]


def test_a_rare_class_gets_landmarks_and_is_found():
    X, _ = wave(20_000, width=2)
    codes = (np.arange(len(X)) < 20).astype(np.intp)
    X[codes == 1] += 12
    fitted = fit(Approximate(Classifier(2), 100), X, codes)
    np.testing.assert_array_equal(fitted.fitted, codes)


@LEARNERS
def test_rows_of_weight_zero_take_no_part(learner):
    X, values = wave(STREAMED + 1000)
    y, used = targets_for(learner, values), np.arange(len(X)) % 10 > 0
    masked = fit(Approximate(learner, 30), X, y, weights=used)
    alone = fit(Approximate(learner, 30), X[used], y[used])
    np.testing.assert_allclose(outputs(masked, QUERIES), outputs(alone, QUERIES), atol=1e-3)


@LEARNERS
def test_the_seed_decides_the_model(learner):
    X, values = wave(STREAMED)
    y = targets_for(learner, values)
    first, again, other = (fit(Approximate(learner, 30, seed), X, y) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.coefficients, again.coefficients)
    assert set(first.support) != set(other.support)


@LEARNERS
def test_precomputed_and_sparse_rows_give_the_same_fit(learner):
    X, values = wave(300)
    y, every = targets_for(learner, values), np.arange(300)
    approximate = Approximate(learner, 30)
    expected = fit(approximate, X, y).outputs(every)
    matrix, wide = rbf_kernel(X, gamma=GAMMA), csr_array(np.pad(X, ((0, 0), (0, 500))))
    for fitted in (fit(approximate, matrix, y, kernel="precomputed"), fit(approximate, wide, y)):
        np.testing.assert_allclose(fitted.outputs(every), expected, atol=1e-2)


def test_strings_are_classified():
    random = np.random.default_rng(0)
    codes = random.integers(0, 2, STREAMED)
    texts = ["".join(random.choice(list(("abcd", "abce")[code]), 30)) for code in codes]
    rows = Rows(np.empty((len(codes), 0)), {"text": np.array(texts, dtype=object)})
    fitted = fit(Approximate(Classifier(2), 50), rows, codes, kernel="spectrum")
    assert np.mean((fitted.expansion()(rows)[:, 0] > 0) == codes) > 0.98


def test_an_indefinite_kernel_is_fitted_with_a_warning():
    X, _ = wave(STREAMED)
    codes = (X[:, 0] > 0).astype(np.intp)
    fitted = fit(Approximate(Classifier(2), 50), X, codes, kernel={"type": "sigmoid", "gamma": 1})
    assert np.mean(fitted.fitted == codes) > 0.95
    assert [notice.code for notice in fitted.notices] == ["indefinite_kernel"]


@pytest.mark.parametrize("learner", [Classifier(2), Regressor(), KernelPCA()])
def test_a_linear_kernel_keeps_few_landmarks_and_ignores_an_offset(learner):
    X, _ = wave(STREAMED, width=3)
    y = targets_for(learner, X @ [1, 2, 3] + np.sin(9 * X[:, 0]))
    near, far = (fit(Approximate(learner, 50), Z, y, kernel="linear") for Z in (X, X + 1e8))
    assert len(far.support) == 4
    np.testing.assert_allclose(outputs(far, X + 1e8), outputs(near, X), atol=1e-2)


def test_a_large_c_and_a_tight_tolerance_are_met_on_crowded_landmarks():
    X, y = wave(STREAMED, width=2)
    codes = bands(y, 2)
    fitted = fit(Approximate(Classifier(2, C=1e3, tol=1e-6), 100), X, codes)
    assert fitted.kkt_violation <= 1e-6
    np.testing.assert_array_equal(outputs(fitted, X)[:, 0] > 0, fitted.fitted)
    assert np.mean(fitted.fitted == codes) > 0.9


def test_regression_follows_the_units_of_the_target():
    X, y = wave(STREAMED)
    plain = outputs(fit(Approximate(Regressor(1, 0.1), 30), X, y), QUERIES)
    scaled = outputs(fit(Approximate(Regressor(1e9, 1e8), 30), X, 1e9 * y + 1e12), QUERIES)
    np.testing.assert_allclose((scaled - 1e12) / 1e9, plain, atol=1e-3)


@LEARNERS
def test_memory_is_far_below_rows_times_landmarks(learner):
    X, values = wave(100_000, width=10)
    y = targets_for(learner, values)
    fit(Approximate(learner, 10), X[:STREAMED], y[:STREAMED])  # Compiling takes memory too.
    tracemalloc.start()
    try:
        fit(Approximate(learner, 400), X, y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    tiles = threads.cores() * 12e6
    assert peak < len(X) * 400 + tiles


@LEARNERS
def test_progress_is_reported_and_the_fit_can_be_stopped(learner):
    X, values = wave(20_000)
    y, seen = targets_for(learner, values), []
    monitor = Monitor(seen.append, should_stop=lambda: len(seen) > 1)
    with pytest.raises(Cancelled):
        fit(Approximate(learner, 30), X, y, monitor=monitor)
    assert 0 < min(seen) < 1
    with pytest.raises(InvalidInput, match="time limit"):
        fit(Approximate(learner, 30), X, y, monitor=Monitor(time_limit=0))


def test_too_many_landmarks_are_refused_before_any_work():
    with pytest.raises(LimitExceeded, match="Lower `approximate`"):
        fit(Approximate(Ridge(), 50_000), *wave(50_000))


def test_more_components_than_landmarks_are_refused():
    with pytest.raises(InvalidInput, match="only 3 landmarks"):
        fit(Approximate(KernelPCA(4), 3), wave(50)[0])


def test_chosen_landmarks_beat_as_many_random_ones():
    X, y = wave(STREAMED, width=12)
    queries, values = wave(2000, width=12, seed=1)
    fitted = fit(Approximate(Ridge(), 40), X, y, kernel={"type": "rbf", "gamma": 0.08})
    embed = Nystroem(gamma=0.08, n_components=40, random_state=0).fit(X).transform
    drawn = linear_model.Ridge().fit(embed(X), y).predict(embed(queries))
    assert np.std(outputs(fitted, queries)[:, 0] - values) < 0.9 * np.std(drawn - values)


def test_large_values_do_not_stall_a_linear_fit():
    X, codes = np.array([[0], [1e4], [2e4], [3e4]]), np.array([0, 1, 0, 1])
    fitted = fit(Approximate(Classifier(2)), X, codes, kernel="linear")
    np.testing.assert_allclose(outputs(fitted, X), X / 15000 - 1, atol=0.1)
