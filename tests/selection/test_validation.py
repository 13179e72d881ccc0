import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import mercer
from tests.training.samples import blobs, warning_codes, wave


def test_scaling_and_filling_are_learnt_inside_each_fold():
    X, y = blobs()
    X[::7, 0], X[3, 1] = np.nan, 1e3
    scored = mercer.train(X, y, cv=4, seed=3, tol=1e-6).card.metrics.cv
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), SVC(tol=1e-6))
    names = ["accuracy", "balanced_accuracy", "f1", "roc_auc"]
    folds = StratifiedKFold(4, shuffle=True, random_state=3)
    expected = cross_validate(pipeline, X, y, cv=folds, scoring=names)
    for name in names:
        assert getattr(scored, name) == pytest.approx(expected[f"test_{name}"].mean())
    assert np.sum(scored.confusion_matrix, axis=1).tolist() == np.bincount(y).tolist()


def test_a_target_is_standardised_inside_each_fold():
    X, y = wave()
    scored = mercer.train(X, 100 * y, cv=5, tol=1e-6).card.metrics.cv
    inner = make_pipeline(StandardScaler(), SVR(tol=1e-6))
    pipeline = TransformedTargetRegressor(inner, transformer=StandardScaler())
    folds = KFold(5, shuffle=True, random_state=0)
    expected = cross_validate(pipeline, X, 100 * y, cv=folds, scoring="neg_mean_absolute_error")
    assert scored.mae == pytest.approx(-expected["test_score"].mean(), rel=1e-4)


def test_leave_one_out_pools_its_folds():
    X, y = wave(30)
    scored = mercer.train(X, y, cv=30, scale="none", epsilon=0.1, tol=1e-6).card.metrics.cv
    expected = r2_score(y, cross_val_predict(SVR(tol=1e-6), X, y, cv=30))
    assert scored.r2 == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"method": "ridge"}, {"class_weight": "balanced"}])
def test_a_class_of_one_row_is_simply_missed_when_it_is_held_out(options):
    X, y = blobs(60)
    y[0] = 2
    scored = mercer.train(X, y, cv=3, **options).card.metrics.cv
    assert scored.confusion_matrix[2][2] == 0
    assert scored.accuracy > 0.5


def test_groups_stop_near_copies_from_flattering_the_score():
    random = np.random.default_rng(0)
    patient = np.arange(300) % 60
    X = np.column_stack([random.normal(size=(60, 10))[patient], patient])
    options = {"cv": 5, "C": 100, "ignore": ["10"]}
    leaky = mercer.train(X, patient % 2, **options).card
    honest = mercer.train(X, patient % 2, groups="10", **options).card
    assert leaky.metrics.cv.accuracy > 0.95
    assert honest.metrics.cv.accuracy < 0.7
    assert (warning_codes(leaky), warning_codes(honest)) == ([], ["overfitting"])


def test_asking_for_cv_does_not_change_the_model():
    X, y = blobs()
    plain, validated = (mercer.train(X, y, probability=True, cv=cv) for cv in (None, 3))
    assert (plain.answer(X).probabilities == validated.answer(X).probabilities).all()
