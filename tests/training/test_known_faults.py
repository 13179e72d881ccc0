"""Inputs that other SVM libraries get wrong."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import mercer
from mercer.errors import InvalidInput
from tests.training.samples import column, refused, warning_codes


def rbf(gamma):
    return {"type": "rbf", "gamma": gamma}


def train(X, y=None, **options):
    return mercer.train(X, y, scale="none", **options)


def scores(model, X):
    return model.answer(X, scores=True).scores


def test_a_large_offset_does_not_cancel_the_distances():
    X = 1.7e9 + column(0, 1, 2, 3)
    assert train(X, [0, 0, 1, 1], kernel=rbf(1)).predict(X).tolist() == [0, 0, 1, 1]


def test_large_values_do_not_stall_the_solver():
    X = column(0, 1e4, 2e4, 3e4)
    model = train(X, [0, 1, 0, 1], kernel="linear", time_limit=20)
    assert scores(model, X) == pytest.approx(X[:, 0] / 15000 - 1, abs=0.01)


def test_kernel_values_that_overflow_are_refused():
    with pytest.raises(InvalidInput, match="kernel"):
        train(
            column(1, 2, 3, 4), [0, 0, 1, 1], kernel={"type": "poly", "degree": 200, "gamma": 4e3}
        )


def test_an_indefinite_kernel_trains_with_a_warning():
    model = train(column(1, 2, 3, 4), [0, 0, 1, 1], kernel={"type": "sigmoid", "gamma": 1})
    assert "indefinite_kernel" in warning_codes(model.card)


@pytest.mark.parametrize("names", ["abc", "bca", "cab", "cba"])
def test_a_tied_vote_goes_to_the_larger_margin_whatever_the_names(names):
    X = [[0, 0], [4, 0], [5, 1], [5, 5], [0, 2], [1, 6]]
    model = train(X, [names[code] for code in (0, 0, 1, 1, 2, 2)], kernel="linear", C=100)
    assert model.predict([[2.25, 2]]).tolist() == [names[2]]


def test_calibration_names_the_class_with_too_few_rows():
    with refused("too_few_rows", "class 1 has 1"):
        train(column(0, 1, 10), [0, 0, 1], kernel=rbf(4), probability=True)


def test_calibration_is_refused_where_it_could_come_out_backwards():
    with refused("too_few_rows", "has 2"):
        train(column(0, 1, 2, 3), [0, 0, 1, 1], kernel=rbf(4), probability=True)


def test_probability_rises_with_the_score_on_the_fewest_rows_allowed():
    X, y = column(*range(10)), [0] * 5 + [1] * 5
    answer = train(X, y, kernel=rbf(0.2), probability=True).answer(X, scores=True)
    assert answer.predictions.tolist() == y
    assert (np.diff(answer.probabilities[np.argsort(answer.scores), 1]) >= 0).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("width", [2, 5, 20])
def test_random_labels_give_probabilities_near_a_half(width, seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(200, width)), random.permutation(200) % 2
    model = train(X, y, kernel=rbf(100), probability=True)
    probabilities = model.answer(random.normal(size=(500, width))).probabilities
    assert np.abs(probabilities - 0.5).mean() < 0.08


def test_a_class_of_zero_weight_shifts_no_label():
    X = column(0, 1, 10, 11, 20, 21)
    model = train(X, list("aabbcc"), kernel="linear", sample_weight=[0, 0, 1, 1, 1, 1])
    assert model.predict(X).tolist() == list("bbbbcc")
    assert model.card.classes == ["b", "c"]
    assert warning_codes(model.card) == ["class_without_weight"]


@pytest.mark.parametrize("weights", [[1, -1, 1, 1], [0, 0, 0, 0]])
def test_negative_or_all_zero_weights_are_refused(weights):
    with pytest.raises(InvalidInput, match="sample_weight"):
        train(column(0, 1, 2, 3), [0, 0, 1, 1], sample_weight=weights)


def test_a_weight_enters_gamma_as_repeated_rows_do():
    model = train(column(0, 1, 2, 9), [0, 0, 1, 1], tol=1e-9, sample_weight=[1, 1, 1, 5])
    assert scores(model, [[2]]) == pytest.approx([-0.528], abs=1e-3)


def test_an_infeasible_nu_names_its_limit():
    with pytest.raises(InvalidInput, match=r"0\.2"):
        train(column(*range(10)), [0] * 9 + [1], nu=0.5)


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_a_point_on_the_boundary_is_an_inlier(scale):
    model = mercer.train(column(3, 3, 3, 3), task="outlier", nu=0.1, kernel=rbf(1), scale=scale)
    assert model.predict([[3], [30]]).tolist() == [1, -1]


@pytest.mark.parametrize("size", [1, 1e9, 1e-200, 1e200])
def test_regression_follows_a_target_of_any_size(size):
    X, y = column(0, 1, 2, 3), np.array([0.001, 0.002, 0.003, 0.004]) * size
    model = mercer.train(X, y, kernel="linear", task="regression")
    assert np.abs(model.predict(X) - y).max() <= 1.01 * model.card.parameters["epsilon"]


def test_a_small_unscaled_target_is_not_swallowed_by_the_tolerance():
    X, y = column(0, 1, 2, 3), np.array([1e-4, 2e-4, 3e-4, 4e-4])
    assert train(X, y, kernel="linear").card.metrics.train.r2 > 0.98


def test_an_epsilon_that_covers_every_target_is_refused():
    with refused("epsilon_too_large", "0.0015"):
        mercer.train(column(0, 1, 2, 3), [0.001, 0.002, 0.003, 0.004], epsilon=0.1)


def test_a_distance_matrix_is_not_taken_for_a_kernel():
    X = column(0, 1, 5, 6)
    with pytest.raises(InvalidInput, match="distance"):
        train(cdist(X, X), [0, 0, 1, 1], kernel="precomputed")


def test_a_precomputed_query_needs_a_column_for_each_training_row():
    X = column(0, 1, 5, 6)
    model = train(np.exp(-cdist(X, X)), [0, 0, 1, 1], kernel="precomputed")
    with pytest.raises(InvalidInput, match="4"):
        model.predict([[1.0, 0.5, 0.1]])


def test_columns_are_matched_by_name():
    model = train([{"a": 0, "b": 9}, {"a": 9, "b": 0}], [0, 1])
    assert model.predict([{"b": 0, "a": 9}]).tolist() == [1]


def test_a_short_json_row_is_named():
    with refused("ragged_rows", "row 2"):
        train([[1, 2, 3], [4]], [0, 1])


def test_saving_loses_no_digit(tmp_path):
    X = 1e6 + column(0.01, 0.02, 0.03, 0.04)
    model = train(X, [0, 0, 1, 1], kernel=rbf(1000), C=10)
    model.save(tmp_path / "model.joblib")
    assert model.predict(X).tolist() == [0, 0, 1, 1]
    assert scores(mercer.load(tmp_path / "model.joblib"), X).tolist() == scores(model, X).tolist()
