"""Fitted attributes and decision values are scikit-learn's, in its layout and with its signs."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix, issparse
from scipy.special import expit
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel

from mercer import estimators

PROBLEMS = [("SVC", 2), ("SVC", 4), ("NuSVC", 2), ("NuSVC", 4), ("SVR", 0), ("NuSVR", 0)]
PROBLEMS += [("OneClassSVM", 0)]
ATTRIBUTES = ["support_", "support_vectors_", "n_support_", "dual_coef_", "intercept_"]
ATTRIBUTES += ["classes_", "class_weight_", "coef_", "offset_", "shape_fit_", "fit_status_"]


def data(classes):
    X, y = make_classification(
        120, 8, n_informative=5, n_classes=classes or 2, n_clusters_per_class=1, random_state=1
    )
    X = np.where(np.abs(X) < 0.3, 0, X + 1)
    return X, np.array(list("dbca"))[y] if classes else np.sin(X[:, 0]) + X[:, 1] / 2


def fit_both(name, X, y, sample_weight=None, **parameters):
    kinds = getattr(estimators, name), getattr(svm, name)
    return [kind(tol=1e-8, **parameters).fit(X, y, sample_weight) for kind in kinds]


def values(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def assert_same(ours, theirs, queries):
    for name in ATTRIBUTES:
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if hasattr(theirs, name):
            assert_equal_arrays(getattr(ours, name), getattr(theirs, name), name)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert_equal_arrays(values(ours, queries), values(theirs, queries), "decision values")


def assert_equal_arrays(ours, theirs, name):
    assert type(ours) is type(theirs), name
    ours, theirs = (one.toarray() if issparse(one) else np.asarray(one) for one in (ours, theirs))
    if theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, atol=2e-3, err_msg=name, strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs, err_msg=name, strict=True)


@pytest.mark.parametrize(("name", "classes"), PROBLEMS)
@pytest.mark.parametrize(
    "kernel",
    [{}, {"gamma": "auto"}, {"kernel": "linear"}, {"kernel": "poly", "degree": 2}],
    ids=str,
)
@pytest.mark.parametrize("container", [np.asarray, csr_matrix], ids=["dense", "sparse"])
def test_every_attribute_matches(name, classes, kernel, container):
    X, y = data(classes)
    assert_same(*fit_both(name, container(X), y, **kernel), container(X + 0.1))


@pytest.mark.parametrize(("name", "classes"), PROBLEMS)
def test_a_precomputed_kernel_matches(name, classes):
    X, y = data(classes)
    assert_same(*fit_both(name, rbf_kernel(X), y, kernel="precomputed"), rbf_kernel(X[:9] + 0.1, X))


@pytest.mark.parametrize(("name", "classes"), PROBLEMS)
def test_a_callable_kernel_matches(name, classes):
    X, y = data(classes)
    assert_same(*fit_both(name, X, y, kernel=rbf_kernel), X[:9] + 0.1)


def test_a_callable_kernel_may_take_any_objects():
    def shared_letters(left, right):
        return [[len(set(a) & set(b)) for b in right] for a in left]

    words = ["aab", "abc", "bca", "xyz", "zzy", "yxw"]
    model = estimators.SVC(kernel=shared_letters).fit(words, [0, 0, 0, 1, 1, 1])
    assert model.predict(["cab", "wxy"]).tolist() == [0, 1]
    assert model.shape_fit_ == (6,)


@pytest.mark.parametrize("class_weight", ["balanced", {"d": 3, "a": 0.5}], ids=str)
def test_class_weights_match(class_weight):
    X, y = data(4)
    assert_same(*fit_both("SVC", X[:70], y[:70], class_weight=class_weight), X)


@pytest.mark.parametrize(("name", "classes"), PROBLEMS)
def test_sample_weights_match(name, classes):
    X, y = data(classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    assert_same(*fit_both(name, X, y, weights, gamma=0.1), X + 0.1)


def test_pairwise_decision_values_match():
    X, y = data(4)
    assert_same(*fit_both("SVC", X, y, decision_function_shape="ovo"), X + 0.1)


def test_outlier_scores_and_labels_match():
    X, _ = data(0)
    ours, theirs = fit_both("OneClassSVM", X, None, nu=0.2)
    assert_equal_arrays(ours.score_samples(X + 0.1), theirs.score_samples(X + 0.1), "scores")
    assert_equal_arrays(ours.predict(X + 0.1), theirs.predict(X + 0.1), "labels")


def test_the_sigmoids_parameters_give_its_probabilities():
    X, y = data(2)
    model = estimators.SVC(probability=True).fit(X, y)
    second = expit(-model.probA_ * model.decision_function(X) + model.probB_)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], second)
    np.testing.assert_allclose(model.predict_log_proba(X)[:, 1], np.log(second))


def test_sparse_and_dense_rows_are_interchangeable_at_prediction():
    X, y = data(4)
    expected = estimators.SVC(tol=1e-8).fit(X, y).decision_function(X)
    for fitted, asked in ((csr_matrix(X), X), (X, csr_matrix(X))):
        model = estimators.SVC(tol=1e-8).fit(fitted, y)
        np.testing.assert_allclose(model.decision_function(asked), expected, atol=1e-5)
