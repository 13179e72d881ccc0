"""Each task and kernel through `mercer.train`, against scikit-learn."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_circles, make_moons
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mercer
from tests.training.samples import blobs, refused, warning_codes, wave

RBF = {"type": "rbf", "gamma": 0.1}


def outputs(model, X):
    if model.card.task == "regression":
        return model.predict(X)
    return model.answer(X, scores=True).scores


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    ("oracle", "task", "options"),
    [
        (svm.SVC, "classification", {"C": 1}),
        (svm.SVC, "classification", {"C": 100}),
        (svm.SVC, "classification", {"class_weight": {0: 3, 1: 0.5}}),
        (svm.SVC, "classification", {"class_weight": "balanced"}),
        (svm.NuSVC, "classification", {"nu": 0.4}),
        (svm.SVR, "regression", {"C": 1, "epsilon": 0.1}),
        (svm.SVR, "regression", {"C": 100, "epsilon": 0.2}),
        (svm.NuSVR, "regression", {"C": 100, "nu": 0.4}),
        (svm.NuSVR, "regression", {"C": 1, "nu": 1}),
        (svm.OneClassSVM, "outlier", {"nu": 0.2}),
    ],
)
def test_every_formulation_matches_scikit_learn(oracle, task, options, form):
    X, y = wave() if task == "regression" else blobs(weights=[0.7])
    y = None if task == "outlier" else y
    model = mercer.train(form(X), y, task=task, kernel=RBF, scale="none", tol=1e-6, **options)
    expected = oracle(gamma=0.1, tol=1e-6, **options).fit(X, y)
    function = getattr(expected, "decision_function", expected.predict)
    assert outputs(model, form(X + 0.1)) == pytest.approx(function(X + 0.1), abs=5e-3)


@pytest.mark.parametrize("scale", ["none", "standard", "minmax"])
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("classification", {"class_weight": "balanced"}),
        ("classification", {"nu": 0.5}),
        ("regression", {}),
        ("regression", {"nu": 0.5}),
        ("outlier", {"nu": 0.3}),
    ],
)
def test_whole_weights_equal_repeated_rows(task, options, scale):
    X, y = wave(80) if task == "regression" else blobs(80)
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    repeats = np.repeat(np.arange(len(X)), weights)
    y, repeated_y = (None, None) if task == "outlier" else (y, y[repeats])
    options = {"task": task, "scale": scale, "tol": 1e-8, **options}
    weighted = mercer.train(X, y, sample_weight=weights, **options)
    repeated = mercer.train(X[repeats], repeated_y, **options)
    assert outputs(weighted, X) == pytest.approx(outputs(repeated, X), abs=1e-5)


def test_the_defaults_are_a_standardised_pipeline():
    X, y = blobs(classes=4)
    model = mercer.train(X, y, tol=1e-6)
    expected = make_pipeline(StandardScaler(), svm.SVC(tol=1e-6, break_ties=True)).fit(X, y)
    assert outputs(model, X) == pytest.approx(expected.decision_function(X), abs=1e-3)
    assert model.card.kernel == {"type": "rbf", "gamma": pytest.approx(1 / 6)}
    assert model.card.metrics.train.accuracy == expected.score(X, y)


def test_a_regression_target_is_standardised_and_comes_back_in_its_units():
    X, y = wave()
    dollars = 2e5 + 1e5 * y
    model = mercer.train(X, dollars, tol=1e-6)
    inner = make_pipeline(StandardScaler(), svm.SVR(tol=1e-6))
    expected = TransformedTargetRegressor(inner, transformer=StandardScaler()).fit(X, dollars)
    assert model.predict(X) == pytest.approx(expected.predict(X), abs=10)
    assert model.card.parameters == {"C": 1, "epsilon": pytest.approx(dollars.std() / 10)}
    assert model.card.metrics.train.r2 == pytest.approx(expected.score(X, dollars), abs=1e-4)


@pytest.mark.parametrize(
    ("kernel", "least", "most"),
    [("linear", 0, 0.7), ("rbf", 0.98, 1), ({"type": "poly", "degree": 2}, 0.98, 1)],
)
def test_only_curved_kernels_separate_circles(kernel, least, most):
    X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    assert least <= mercer.train(X, y, kernel=kernel, cv=5).card.metrics.cv.accuracy <= most


def test_the_hard_margin_is_written_inf_and_needs_separable_rows():
    X, y = make_circles(60, noise=0.05, factor=0.5, random_state=0)
    assert mercer.train(X, y, C="inf").card.parameters == {"C": "inf"}
    with refused("not_separable"):
        mercer.train(X, y, C=np.inf, kernel="linear")


def test_ridge_matches_scikit_learn():
    X, y = wave()
    model = mercer.train(X, y, method="ridge", alpha=0.3, kernel=RBF, scale="none")
    expected = KernelRidge(alpha=0.3, kernel="rbf", gamma=0.1).fit(X, y)
    assert model.predict(X + 0.1) == pytest.approx(expected.predict(X + 0.1), abs=1e-6)


def test_ridge_classifies_and_calibrates():
    X, y = blobs(classes=3)
    card = mercer.train(X, y, method="ridge", probability=True, cv=5).card
    assert card.metrics.cv.accuracy > 0.6
    assert card.metrics.cv.log_loss < np.log(3)


def test_an_embedding_matches_kernel_pca():
    X, _ = blobs()
    model = mercer.train(X, task="embedding", components=3, kernel=RBF, scale="none")
    expected = KernelPCA(3, kernel="rbf", gamma=0.1).fit(X).transform(X + 0.1)
    assert np.abs(model.predict(X + 0.1)) == pytest.approx(np.abs(expected), abs=1e-6)


def test_a_precomputed_kernel_gives_the_model_and_the_folds_of_its_kernel():
    X, y = blobs(classes=3)
    labels = [None, *y[1:].tolist()]
    direct = mercer.train(X, labels, kernel=RBF, scale="none", cv=4, tol=1e-6)
    given = mercer.train(rbf_kernel(X, gamma=0.1), labels, kernel="precomputed", cv=4, tol=1e-6)
    queries = rbf_kernel(X[:20] + 0.1, X, gamma=0.1)
    assert outputs(given, queries) == pytest.approx(outputs(direct, X[:20] + 0.1), abs=1e-4)
    assert given.card.metrics.cv.accuracy == direct.card.metrics.cv.accuracy


def sentences(count=60):
    random = np.random.default_rng(0)
    words = np.array([["win", "cash", "prize", "now", "free"], ["see", "you", "at", "tea", "mum"]])
    y = np.arange(count) % 2
    return [" ".join(random.choice(words[label], 8)) for label in y], y


def test_free_text_gets_the_spectrum_kernel():
    texts, y = sentences()
    model = mercer.train(texts, y, cv=3)
    assert model.card.kernel["type"] == "spectrum"
    assert model.predict(["free cash", "tea at mum"]).tolist() == [0, 1]


def test_a_sum_reads_numbers_and_text_from_their_own_columns():
    texts, y = sentences()
    records = [{"size": row % 7, "note": text} for row, text in enumerate(texts)]
    parts = [{"type": "rbf", "columns": ["size"]}, {"type": "spectrum", "columns": ["note"]}]
    model = mercer.train(records, y, kernel={"type": "sum", "kernels": parts}, cv=3)
    assert model.card.metrics.cv.accuracy == 1
    assert isinstance(model.card.kernel["kernels"][0]["gamma"], float)


def test_a_column_that_the_kernel_never_reads_is_reported():
    texts, y = sentences()
    records = [{"size": row % 7, "note": text} for row, text in enumerate(texts)]
    (notice,) = mercer.train(records, y, kernel="spectrum").card.warnings
    assert "size" in notice.message


@pytest.mark.parametrize("kernel", ["cluster", "manifold"])
def test_learnt_kernels_use_the_unlabelled_rows(kernel):
    X, y = make_moons(202, noise=0.05, random_state=0)
    labels = [None] * len(y)
    for code in (0, 1):
        labels[np.flatnonzero(y == code)[0]] = code
    model = mercer.train(X, labels, kernel=kernel)
    assert model.evaluate(*make_moons(300, noise=0.05, random_state=1)).metrics.accuracy >= 0.95
    assert warning_codes(model.card) == ["unlabelled_rows"]


@pytest.mark.parametrize("method", ["svm", "ridge"])
@pytest.mark.parametrize(("data", "metric"), [(blobs(400), "accuracy"), (wave(400), "r2")])
def test_an_approximate_model_says_so_and_scores_like_the_exact_one(data, metric, method):
    exact = mercer.train(*data, method=method, cv=3).card
    rough = mercer.train(*data, method=method, cv=3, approximate=150).card
    assert exact.approximate is None
    assert rough.approximate.landmarks <= 150
    expected = getattr(exact.metrics.cv, metric)
    assert getattr(rough.metrics.cv, metric) == pytest.approx(expected, abs=0.03)
