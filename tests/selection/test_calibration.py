import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.svm import SVC

import mercer
from mercer.learners.voting import pairs
from mercer.selection.calibration import Calibration
from tests.training.samples import blobs


def test_a_known_sigmoid_is_recovered():
    random = np.random.default_rng(0)
    values = random.normal(size=(40_000, 1))
    truth = (random.random(40_000) < expit(3 * values[:, 0] - 1)).astype(int)
    calibration = Calibration.learn(values, truth, np.ones(40_000), 2)
    assert [*calibration.slopes, *calibration.offsets] == pytest.approx([3, -1], abs=0.08)


def test_scores_that_point_the_wrong_way_give_the_base_rate():
    truth = (np.arange(400) % 4 == 0).astype(int)
    calibration = Calibration.learn(0.5 - truth[:, None], truth, np.ones(400), 2)
    probabilities = calibration.probabilities(np.array([[-5.0], [5.0]]))
    assert probabilities[:, 1] == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("spread", [1, 300])
def test_coupling_recovers_the_distribution_behind_consistent_pairs(spread):
    logits = np.random.default_rng(0).normal(0, spread, (3000, 6))
    first, second = pairs(6).T
    calibration = Calibration(6, np.ones(15), np.zeros(15))
    coupled = calibration.probabilities(logits[:, second] - logits[:, first])
    np.testing.assert_allclose(coupled, softmax(logits, axis=1), atol=1e-6)


def test_coupling_minimises_the_disagreement_between_inconsistent_pairs():
    log_odds = np.random.default_rng(0).normal(0, 2, 10)
    first, second = pairs(5).T

    def disagreement(logits):
        p = softmax(logits)
        return np.sum((expit(log_odds) * p[first] - expit(-log_odds) * p[second]) ** 2)

    expected = softmax(minimize(disagreement, np.zeros(5), tol=1e-10).x)
    coupled = Calibration(5, np.ones(10), np.zeros(10)).probabilities(log_odds[None])
    assert coupled[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_log_loss_is_no_worse_than_scikit_learns_and_the_label_is_the_likeliest(classes):
    X, y = blobs(3000, classes)
    answer = mercer.train(X[:800], y[:800], scale="none", probability=True).answer(X[800:])
    expected = CalibratedClassifierCV(SVC()).fit(X[:800], y[:800]).predict_proba(X[800:])
    assert log_loss(y[800:], answer.probabilities) <= 1.02 * log_loss(y[800:], expected)
    assert answer.probabilities.sum(axis=1) == pytest.approx(1)
    assert (answer.predictions == answer.probabilities.argmax(axis=1)).all()


def test_calibration_does_not_undo_class_weights():
    X, y = blobs(1500, weights=[0.92], class_sep=0.4)

    def recall(**options):
        return mercer.train(X[:700], y[:700], **options).predict(X[700:][y[700:] == 1]).mean()

    weighted = recall(class_weight="balanced", probability=True)
    assert weighted >= recall(class_weight="balanced") - 0.1
    assert weighted > recall(probability=True) + 0.2


def test_held_out_log_loss_is_that_of_new_rows():
    X, y = blobs(3000, classes=3)
    model = mercer.train(X[:1000], y[:1000], probability=True, cv=5)
    on_new_rows = model.evaluate(X[1000:], y[1000:]).metrics.log_loss
    assert model.card.metrics.cv.log_loss == pytest.approx(on_new_rows, rel=0.15)
