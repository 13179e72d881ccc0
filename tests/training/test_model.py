import io
import json
import pickle
import pickletools
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.metrics.pairwise import rbf_kernel

import mercer
from tests.training.samples import blobs, refused, warning_codes, wave


@pytest.mark.parametrize(
    "names", [["no", "yes"], [False, True], [-1, 7], [0.5, 2.5], ["10", "9"]], ids=str
)
def test_labels_come_back_in_the_type_they_were_sent_in(names):
    X, y = blobs(60)
    model = mercer.train(X, [names[code] for code in y], class_weight={names[1]: 2})
    assert repr(model.card.classes) == repr(names)
    assert repr(sorted(set(model.predict(X).tolist()))) == repr(names)


@pytest.mark.parametrize("probability", [False, True])
def test_one_row_at_a_time_equals_a_batch(probability):
    X, y = blobs(classes=3)
    model = mercer.train(X, y, probability=probability)
    batch = model.answer(X[:10], scores=True)
    singles = [model.answer([row], scores=True) for row in X[:10].tolist()]
    assert np.vstack([single.scores for single in singles]) == pytest.approx(batch.scores)
    assert [single.predictions[0] for single in singles] == batch.predictions.tolist()


def test_many_classes_are_decided_in_batches_that_join_up():
    random = np.random.default_rng(0)
    centres, y = random.normal(0, 10, (50, 5)), np.arange(3500) % 50
    X = centres[y] + random.normal(0, 0.1, (3500, 5))
    model = mercer.train(X[:250], y[:250], task="classification", C=100, probability=True)
    answer = model.answer(X)
    assert (answer.predictions == y).mean() > 0.99
    assert answer.probabilities.shape == (3500, 50)


def test_columns_are_matched_by_name_and_can_be_kept():
    X, y = blobs(60)
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(label=y)
    model = mercer.train(frame, target="label")
    answer = model.answer(frame[list("fedcba")].assign(id=range(60)), keep=["id"])
    assert answer.predictions.tolist() == model.predict(frame).tolist()
    assert answer.kept == {"id": list(range(60))}
    assert model.evaluate(frame).metrics.accuracy == model.card.metrics.train.accuracy


def test_the_support_rebuilds_the_predictions():
    X, y = wave()
    model = mercer.train(X, 1000 * y + 50)
    support, encoded = model.support(), model.encode(X).vectors
    gram = rbf_kernel(encoded, encoded[support.indices], gamma=model.card.kernel["gamma"])
    rebuilt = gram @ support.dual_coefficients[0] + support.intercepts[0]
    assert rebuilt == pytest.approx(model.predict(X))


def test_the_support_names_each_outputs_pair():
    X, y = blobs(classes=3)
    support = mercer.train(X, np.array(["a", "b", "c"])[y]).support()
    assert support.pairs == [("a", "b"), ("a", "c"), ("b", "c")]
    assert np.shape(support.dual_coefficients) == (3, len(support.indices))


def test_evaluation_matches_scikit_learn_and_skips_unlabelled_rows():
    X, y = blobs(400, classes=3)
    model = mercer.train(X[:200], y[:200], probability=True)
    evaluation = model.evaluate(X[199:], [None, *map(str, y[200:])])
    answer = model.answer(X[200:])
    assert (evaluation.n_samples, warning_codes(evaluation)) == (200, ["unlabelled_rows"])
    scored = evaluation.metrics
    assert scored.log_loss == pytest.approx(metrics.log_loss(y[200:], answer.probabilities))
    assert scored.confusion_matrix == metrics.confusion_matrix(y[200:], answer.predictions).tolist()


def test_a_label_that_the_model_lacks_counts_as_an_error():
    model = mercer.train([[0], [1], [8], [9]], list("aabb"))
    evaluation = model.evaluate([[0], [9], [9]], list("abc"))
    assert evaluation.classes == list("abc")
    assert evaluation.metrics.confusion_matrix == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
    assert warning_codes(evaluation) == ["unknown_class"]
    with refused("unknown_class"):
        model.evaluate([[0], [9]], [0, 1])


def test_outliers_are_evaluated_with_labels_or_without():
    X, _ = blobs()
    model = mercer.train(X, task="outlier", nu=0.1)
    queries = np.vstack([X.mean(axis=0), X[:3] + 100])
    assert model.evaluate(queries).metrics.outlier_fraction == 0.75
    assert model.evaluate(queries, [1, 1, -1, -1]).metrics.confusion_matrix == [[2, 0], [1, 1]]


def test_what_a_task_cannot_answer_is_refused():
    X, y = wave()
    with refused("no_effect", "scores"):
        mercer.train(X, y).answer(X, scores=True)
    with refused("no_metrics"):
        mercer.train(X, task="embedding").evaluate(X)


@pytest.mark.parametrize(
    "options",
    [
        {"probability": True, "cv": 3},
        {"tune": {"C": [1, "inf"]}},
        {"task": "regression", "method": "ridge"},
        {"kernel": "cluster"},
        {"approximate": 20},
    ],
    ids=str,
)
def test_a_saved_model_is_plain_data_that_predicts_the_same(options):
    X, y = blobs(80, classes=3)
    model = mercer.train(X, y, **options)
    model.save(file := io.BytesIO())
    file.seek(0)
    loaded = mercer.load(file)
    assert loaded.card == model.card
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == model.predict(X).tolist()
    json.dumps(model.card.model_dump(), allow_nan=False)
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(model.to_data()))]
    assert not [word for word in words if str(word).startswith(("mercer.", "scipy."))]
    assert model.nbytes > model.card.n_support * X.shape[1] * 8


def test_a_file_that_is_no_model_of_this_release_is_refused(tmp_path):
    path = tmp_path / "model.joblib"
    mercer.train(*blobs(40)).save(path)
    stored, content = joblib.load(path), path.read_bytes()
    with refused("unreadable_model"):
        mercer.load(io.BytesIO(content[: len(content) // 2]))
    joblib.dump(stored | {"format_version": 1000}, path)
    with refused("newer_format", "Upgrade"):
        mercer.load(path)


def test_every_export_exists():
    assert mercer.__all__ == sorted(mercer.__all__)
    assert [getattr(mercer, name).__name__ for name in mercer.__all__] == mercer.__all__
    assert not hasattr(mercer, "missing")


def test_importing_is_lazy_and_training_needs_no_scikit_learn():
    program = (
        "import sys, mercer; assert 'numba' not in sys.modules;"
        "mercer.train([[0], [1], [8], [9]], [0, 0, 1, 1], cv=2).predict([[3]]);"
        "assert 'sklearn' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
