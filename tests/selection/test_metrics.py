import numpy as np
import pytest
from sklearn import metrics

from mercer.selection.metrics import score_classes, score_values


@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics_match_scikit_learn(classes):
    random = np.random.default_rng(0)
    truth, weights = random.integers(0, classes, 200), random.uniform(0.1, 2, 200)
    tied = random.integers(1, 4, (200, classes)) + np.eye(classes)[truth]
    probabilities = tied / tied.sum(axis=1, keepdims=True)
    called = probabilities.argmax(axis=1)
    ranking, average = (probabilities[:, 1], "binary") if classes == 2 else (probabilities, "macro")
    scored = score_classes(truth, called, weights, classes, None, probabilities).model_dump()
    assert scored.pop("confusion_matrix") == metrics.confusion_matrix(truth, called).tolist()
    weighted = {"sample_weight": weights}
    assert scored == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, called, **weighted),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, called, **weighted),
            "f1": metrics.f1_score(truth, called, average=average, **weighted),
            "roc_auc": metrics.roc_auc_score(truth, ranking, multi_class="ovr", **weighted),
            "log_loss": metrics.log_loss(truth, probabilities, **weighted),
        }
    )


@pytest.mark.parametrize("size", [1, 1e-200, 1e200])
def test_regression_metrics_match_scikit_learn_at_any_size(size):
    truth, noise, weights = np.random.default_rng(0).uniform(0.1, 1, (3, 50))
    pair, weighted = (truth, truth + noise / 5), {"sample_weight": weights}
    scored = score_values(pair[0] * size, pair[1] * size, weights)
    assert scored.rmse / size == pytest.approx(metrics.root_mean_squared_error(*pair, **weighted))
    assert scored.mae / size == pytest.approx(metrics.mean_absolute_error(*pair, **weighted))
    assert scored.r2 == pytest.approx(metrics.r2_score(*pair, **weighted))


def test_a_metric_that_the_rows_cannot_give_is_left_out():
    zeros, ones = np.zeros(3, dtype=int), np.ones(3)
    assert score_values(ones / 10, ones, ones).r2 is None
    scored = score_classes(zeros, zeros, ones, 2, np.ones((3, 2)))
    assert (scored.accuracy, scored.f1, scored.roc_auc) == (1, None, None)
