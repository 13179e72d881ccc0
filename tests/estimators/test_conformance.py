"""The estimators keep scikit-learn's conventions, and work inside its tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

from mercer import estimators
from mercer.estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM

X, y = load_wine(return_X_y=True)
SCALED = scale(X)


def failed_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    return {row["check_name"]: row["exception"] for row in results if row["status"] == "failed"}


@pytest.mark.parametrize(
    "estimator",
    [SVC(), SVR(), NuSVR(), OneClassSVM(), SVC(kernel="linear"), SVR(kernel="linear")],
    ids=repr,
)
def test_every_estimator_check_passes(estimator):
    assert not failed_checks(estimator)


def test_nu_classification_fails_only_the_checks_that_make_its_nu_infeasible():
    failures = failed_checks(NuSVC())
    assert all(getattr(error, "code", None) == "infeasible_nu" for error in failures.values())
    assert set(failures) == {
        "check_class_weight_classifiers",
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    }


@pytest.mark.parametrize("name", estimators.__all__)
def test_parameters_and_defaults_are_scikit_learns(name):
    expected = getattr(svm, name)().get_params()
    if "probability" in expected:
        expected["probability"] = False
    assert getattr(estimators, name)().get_params() == expected


def test_scikit_learns_own_parameters_ask_for_no_probabilities():
    assert not hasattr(SVC(**svm.SVC().get_params()).fit(SCALED, y), "predict_proba")


@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
def test_a_grid_search_over_a_pipeline_gives_the_same_scores(name):
    def scores(module):
        pipeline = make_pipeline(StandardScaler(), getattr(module, name)())
        grid = {f"{name.lower()}__gamma": np.logspace(-3, 0, 4)}
        return GridSearchCV(pipeline, grid, cv=3).fit(X, y).cv_results_["mean_test_score"]

    np.testing.assert_allclose(scores(estimators), scores(svm), atol=0.012)


@pytest.mark.parametrize("name", ["SVR", "NuSVR"])
def test_cross_validation_slices_a_precomputed_matrix_both_ways(name):
    rows, targets = load_diabetes(return_X_y=True)
    gram = rows @ rows.T * 100
    ours, theirs = (
        cross_val_score(getattr(module, name)(kernel="precomputed", C=10), gram, targets, cv=3)
        for module in (estimators, svm)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_scikit_learns_calibrator_gives_the_same_probabilities():
    ours, theirs = (
        CalibratedClassifierCV(kind(), ensemble=False).fit(SCALED, y).predict_proba(SCALED)
        for kind in (SVC, svm.SVC)
    )
    np.testing.assert_allclose(ours, theirs, atol=0.02)


def test_a_pickled_model_keeps_its_probabilities_and_attributes():
    model = SVC(probability=True).fit(SCALED, y)
    expected = model.predict_proba(SCALED)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict_proba(SCALED), expected)
    np.testing.assert_array_equal(copy.dual_coef_, model.dual_coef_)


def test_column_names_are_kept_and_checked():
    frame = pd.DataFrame(SCALED).add_prefix("x")
    model = SVC().fit(frame, y)
    assert list(model.feature_names_in_) == list(frame)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[frame.columns[::-1]])


def test_fitted_attributes_are_absent_until_a_fit():
    model = SVC(kernel="linear")
    assert not hasattr(model, "coef_")
    with pytest.raises(NotFittedError):
        _ = model.support_
    assert hasattr(model.fit(SCALED, y), "coef_")
    assert not hasattr(clone(model).set_params(kernel="rbf").fit(SCALED, y), "coef_")


def test_a_kernel_parameter_is_refused_only_by_a_kernel_that_reads_it():
    assert SVC(kernel="linear", gamma=0, degree=0).fit(SCALED, y).score(SCALED, y) == 1
    for name, value in [("gamma", 0), ("degree", 0), ("degree", 1001)]:
        with pytest.raises(ValueError, match=f"^`kernel.{name}`: Input should be"):
            SVC(kernel="poly", **{name: value}).fit(SCALED, y)


def test_probabilities_need_a_calibrated_fit():
    model = SVC().fit(SCALED, y).set_params(probability=True)
    with pytest.raises(NotFittedError, match="probability=False"):
        model.predict_proba(SCALED)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (SVC(C=0), "C"),
        (SVC(kernel="gaussian"), "kernel"),
        (SVC(gamma=-1), "gamma"),
        (SVC(class_weight={0: -1}), "class_weight"),
        (SVC(decision_function_shape="all"), "decision_function_shape"),
        (NuSVC(nu=1.5), "nu"),
        (NuSVC(nu=None), "nu"),
        (SVR(epsilon=-1), "epsilon"),
        (SVR(C=np.inf), "C"),
        (OneClassSVM(tol=float("nan")), "tol"),
    ],
)
def test_a_bad_parameter_is_named(model, name):
    with pytest.raises(ValueError, match=f"'{name}' parameter of {type(model).__name__}"):
        model.fit(SCALED, y)
