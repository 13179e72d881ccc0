"""Where the estimators depart from scikit-learn on purpose."""

import numpy as np
import pytest
from sklearn.datasets import make_classification

from mercer.estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM


def column(*values):
    return np.array(values, dtype=float)[:, None]


def test_a_large_offset_does_not_cancel():
    X = 1.7e9 + column(0, 1, 2, 3)
    assert SVC(gamma=1).fit(X, [0, 0, 1, 1]).predict(X).tolist() == [0, 0, 1, 1]


def test_large_values_do_not_stall_the_solver():
    X = column(0, 1e4, 2e4, 3e4)
    scores = SVC(kernel="linear").fit(X, [0, 1, 0, 1]).decision_function(X)
    np.testing.assert_allclose(scores, X[:, 0] / 15000 - 1, atol=0.01)


@pytest.mark.parametrize("names", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_a_tied_vote_goes_to_the_larger_margin(names):
    X = [[0, 0], [4, 0], [5, 1], [5, 5], [0, 2], [1, 6]]
    model = SVC(kernel="linear", C=100).fit(X, np.repeat(names, 2))
    assert model.predict([[2.25, 2]]).tolist() == [names[2]]


def test_a_calibrated_label_is_the_most_probable_class():
    X, y = make_classification(150, n_informative=5, n_classes=3, flip_y=0.4, random_state=0)
    model = SVC(probability=True).fit(X, y)
    assert (model.predict(X) == model.predict_proba(X).argmax(axis=1)).all()


def test_calibration_repeats_unless_the_seed_changes():
    X, y = make_classification(100, random_state=0)
    first, again, other = (
        SVC(probability=True, random_state=seed).fit(X, y).predict_proba(X)
        for seed in (None, None, np.random.RandomState(1))
    )
    assert (first == again).all()
    assert (first != other).any()


def test_calibration_refuses_a_class_with_too_few_rows():
    with pytest.raises(ValueError, match="class 'rare' has 1"):
        SVC(probability=True).fit(column(*range(11)), ["usual"] * 10 + ["rare"])


def test_a_class_with_no_weight_is_left_out():
    X = column(0, 1, 10, 11, 20, 21)
    model = SVC(kernel="linear").fit(X, list("aabbcc"), [0, 0, 1, 1, 1, 1])
    assert model.predict(X).tolist() == list("bbbbcc")
    assert model.classes_.tolist() == ["b", "c"]
    assert model.support_.tolist() == [3, 4]


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="-1 in row 2"):
        SVR().fit(column(0, 1, 2), [0, 1, 2], [1, -1, 1])


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_a_weight_is_that_many_rows_even_in_gamma(kind):
    X, y = make_classification(100, random_state=0)
    weights = np.arange(100) % 3
    weighted = kind(tol=1e-9).fit(X, y, weights)
    repeated = kind(tol=1e-9).fit(X.repeat(weights, axis=0), y.repeat(weights))
    method = "decision_function" if hasattr(weighted, "decision_function") else "predict"
    np.testing.assert_allclose(
        getattr(weighted, method)(X), getattr(repeated, method)(X), atol=1e-6
    )


def test_an_infeasible_nu_names_the_classes_and_the_limit():
    with pytest.raises(ValueError, match=r"usual.*at most 0\.2"):
        NuSVC().fit(column(*range(10)), ["usual"] * 9 + ["rare"])


def test_a_row_on_the_boundary_is_an_inlier():
    assert OneClassSVM(nu=0.1, gamma=1).fit(column(3, 3, 3, 3)).predict([[3]]).tolist() == [1]


def test_an_epsilon_that_covers_every_target_is_refused():
    with pytest.raises(ValueError, match=r"within `epsilon` = 0\.1"):
        SVR().fit(column(0, 1, 2, 3), [0.001, 0.002, 0.003, 0.004])


def test_the_tolerance_does_not_swallow_a_small_target():
    X = np.linspace(0, 1, 100)[:, None]
    y = X[:, 0] / 2000
    np.testing.assert_allclose(SVR(epsilon=1e-5).fit(X, y).predict(X), y, atol=1.1e-5)


def test_an_indefinite_kernel_warns():
    with pytest.warns(UserWarning, match="semidefinite"):
        SVC(kernel="sigmoid", gamma=1).fit(column(1, 2, 3, 4), [0, 0, 1, 1])


def test_distances_are_refused_as_a_precomputed_kernel():
    X = column(0, 1, 2, 3)
    with pytest.raises(ValueError, match="distances"):
        SVC(kernel="precomputed").fit(np.abs(X - X.T), [0, 0, 1, 1])


def test_the_hard_margin_refuses_what_it_cannot_separate():
    with pytest.raises(ValueError, match="cannot separate"):
        SVC(kernel="linear", C=np.inf).fit(column(0, 1, 2, 3), [0, 1, 0, 1])
