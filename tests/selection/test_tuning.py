import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mercer
from mercer.errors import InvalidInput
from mercer.threads import spread
from tests.training.samples import blobs, warning_codes, wave


def checkerboard(rows):
    X = np.random.default_rng(0).uniform(0, 6, (rows, 2))
    return X, X.astype(int).sum(axis=1) % 2


@pytest.mark.parametrize(("scale", "metric"), [("none", "accuracy"), ("standard", "roc_auc")])
def test_a_grid_scores_as_scikit_learns_search_does(scale, metric):
    X, y = blobs()
    grid = {"C": [10, 0.1, 1], "gamma": [0.01, 0.3]}
    card = mercer.train(X, y, tune=grid, metric=metric, cv=4, scale=scale, tol=1e-6).card
    search = GridSearchCV(
        make_pipeline(None if scale == "none" else StandardScaler(), SVC(tol=1e-6)),
        {f"svc__{name}": values for name, values in grid.items()},
        scoring=metric,
        cv=StratifiedKFold(4, shuffle=True, random_state=0),
    ).fit(X, y)
    scores = [trial.score for trial in card.tuning.candidates]
    assert scores == pytest.approx(search.cv_results_["mean_test_score"], abs=1e-3)
    assert card.tuning.best == search.best_index_
    assert {
        "svc__C": card.parameters["C"],
        "svc__gamma": card.kernel["gamma"],
    } == search.best_params_
    assert getattr(card.metrics.cv, metric) == pytest.approx(search.best_score_, abs=1e-3)
    assert card.metrics.cv_selected
    assert "selected_score" in warning_codes(card)


def test_a_grid_compares_kernels_and_gives_each_only_its_own_parameters():
    X, y = make_circles(120, noise=0.05, factor=0.5, random_state=0)
    card = mercer.train(X, y, tune={"kernel": ["linear", "rbf"], "gamma": [0.5, 2]}).card
    assert [trial.kernel for trial in card.tuning.candidates] == [
        {"type": "linear"},
        {"type": "rbf", "gamma": 0.5},
        {"type": "rbf", "gamma": 2},
    ]
    assert card.kernel["type"] == "rbf"


def test_a_grid_reaches_the_parts_of_a_kernel():
    kernel = {"type": "sum", "kernels": ["linear", {"type": "rbf", "sigma": 3}]}
    card = mercer.train(*blobs(80), kernel=kernel, tune={"gamma": [0.1, 1]}).card
    assert [trial.kernel["kernels"][1]["gamma"] for trial in card.tuning.candidates] == [0.1, 1]


def test_the_winner_is_refitted_on_all_rows():
    X, y = wave()
    tuned = mercer.train(X, y, tune={"C": [0.1, 10], "epsilon": [0.05, 0.5]}, metric="rmse")
    assert tuned.card.parameters == {"C": 10, "epsilon": 0.05}
    assert (tuned.predict(X) == mercer.train(X, y, C=10, epsilon=0.05).predict(X)).all()


def test_a_candidate_that_cannot_be_fitted_loses_and_says_why():
    X, y = blobs(weights=[0.8])
    card = mercer.train(X, y, tune={"nu": [0.9, 0.2]}).card
    failed = card.tuning.candidates[0]
    assert (failed.score, card.parameters) == (None, {"nu": 0.2})
    assert "nu" in failed.error
    with pytest.raises(InvalidInput, match="nu"):
        mercer.train(X, y, tune={"nu": [0.8, 0.9]})


@pytest.mark.parametrize(
    ("options", "searched"),
    [({}, {"C", "epsilon"}), ({"C": 3}, {"epsilon"}), ({"method": "ridge"}, {"alpha"})],
)
def test_the_default_search_varies_what_is_left_open(options, searched):
    card = mercer.train(*wave(80), tune=True, **options).card
    trials = card.tuning.candidates
    varied = {name for name in card.parameters if len({t.parameters[name] for t in trials}) > 1}
    assert varied == searched
    assert len({trial.kernel["gamma"] for trial in trials}) == 5
    assert card.metrics.cv.r2 > 0.95


@pytest.mark.parametrize(("rows", "screened"), [(2500, None), (10_500, True)])
def test_the_default_search_drops_hopeless_candidates_early(rows, screened):
    card = mercer.train(*checkerboard(rows), tune=True).card
    trials = card.tuning.candidates
    assert (len(trials[0].fold_scores), trials[0].screened) == (1, screened)
    winner = trials[card.tuning.best]
    assert (len(winner.fold_scores), winner.screened) == (5, None)
    assert card.metrics.cv.accuracy > 0.93


def test_tuning_by_log_loss_gives_a_calibrated_winner():
    X, y = blobs(classes=3)
    card = mercer.train(X, y, tune={"gamma": [30, 0.2]}, metric="log_loss", probability=True).card
    assert card.kernel["gamma"] == 0.2
    assert card.metrics.cv.log_loss < np.log(3)


def test_the_same_seed_gives_the_same_search_on_one_thread_or_many():
    def search(seed):
        return mercer.train(*blobs(300), tune=True, metric="roc_auc", seed=seed).card.tuning

    on_one_thread, other_seed = spread(search, [1, 2])
    assert search(1) == on_one_thread != other_seed
