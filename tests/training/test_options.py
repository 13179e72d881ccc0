import numpy as np
import pytest

import mercer
from mercer.errors import Cancelled, InvalidInput
from mercer.monitor import Monitor
from mercer.options import TrainOptions
from mercer.training import fit_model
from tests.training.samples import blobs, column, refused, warning_codes, wave


@pytest.mark.parametrize(
    ("options", "culprit"),
    [
        ({"epsilon": 0.1}, "epsilon"),
        ({"alpha": 1}, "alpha"),
        ({"components": 2}, "components"),
        ({"nu": 0.3, "C": 2}, "C"),
        ({"method": "ridge", "C": 2}, "C"),
        ({"metric": "f1"}, "metric"),
        ({"groups": "0"}, "groups"),
        ({"task": "regression", "probability": True}, "probability"),
        ({"task": "regression", "class_weight": "balanced"}, "class_weight"),
        ({"task": "regression", "nu": 0.5, "epsilon": 0.1}, "epsilon"),
        ({"task": "outlier"}, "y"),
        ({"task": "outlier", "method": "ridge"}, "method"),
        ({"task": "embedding", "tune": True}, "tune"),
        ({"C": 2, "tune": {"C": [1, 2]}}, "C"),
        ({"tune": {"epsilon": [0.1]}}, "epsilon"),
        ({"tune": {"gamma": [1]}, "kernel": "linear"}, "tune.gamma"),
        ({"tune": {}}, "tune"),
        ({"tune": True, "kernel": "linear", "C": 1}, "tune"),
        ({"kernel": "chi2", "scale": "standard"}, "scale"),
    ],
)
def test_an_option_with_no_effect_is_refused_by_name(options, culprit):
    with refused("no_effect", f"^`{culprit}`"):
        mercer.train(*blobs(40), **options)


@pytest.mark.parametrize(
    ("options", "culprit"),
    [
        ({"C": 0}, "C"),
        ({"C": float("nan")}, "C"),
        ({"nu": 1.5}, "nu"),
        ({"cv": 1}, "cv"),
        ({"tune": {"C": []}}, "tune.C`"),
        ({"tune": "often"}, "tune`"),
        ({"class_weight": {0: -1}}, "class_weight`"),
    ],
)
def test_a_wrong_value_is_refused_by_name(options, culprit):
    with refused("invalid_field", f"`{culprit}"):
        mercer.train(*blobs(40), **options)


def test_a_kernels_parameter_is_sent_to_the_kernel():
    with refused("unknown_field", "`gamma` is a parameter of the kernel"):
        mercer.train(*blobs(40), gamma=1)


@pytest.mark.parametrize(
    ("options", "culprit"),
    [
        ({"tune": True, "metric": "r2"}, "metric"),
        ({"tune": True, "metric": "log_loss"}, "probability"),
        ({"approximate": True, "nu": 0.5}, "approximate"),
        ({"approximate": True, "C": "inf"}, "approximate"),
        ({"approximate": True, "task": "outlier"}, "approximate"),
        ({"features": ["0"], "ignore": ["0"]}, "features"),
        ({"target": "0"}, "target"),
    ],
)
def test_a_wrong_option_is_refused_by_name(options, culprit):
    with refused("invalid_option", f"`{culprit}"):
        mercer.train(*blobs(40), **options)


@pytest.mark.parametrize(
    "written",
    [
        {"C": "inf", "kernel": "linear", "class_weight": {1: 2}},
        {"tune": {"C": [1, "inf"], "kernel": ["rbf", {"type": "poly", "degree": 2}]}},
        {"tune": True, "approximate": 1, "kernel": {"type": "rbf", "sigma": 2}},
    ],
)
def test_options_survive_a_trip_through_json(written):
    options = TrainOptions.parse(written)
    restored = TrainOptions.model_validate_json(options.model_dump_json())
    assert restored.model_dump_json() == options.model_dump_json()
    assert restored == options


def test_a_grid_past_its_limit_is_refused():
    with refused("over_limit", "MERCER_MAX_GRID_SIZE"):
        TrainOptions.parse({"tune": {"C": list(range(1, 8)), "gamma": list(range(1, 144))}})


def test_classes_past_their_limit_are_refused():
    with refused("over_limit", "MERCER_MAX_CLASSES"):
        mercer.train(column(*range(301)), [f"class {code}" for code in range(301)])


@pytest.mark.parametrize(
    ("y", "options", "code"),
    [
        (None, {}, "no_labels"),
        ([0, 1, 1], {}, "length_mismatch"),
        (["a"] * 4, {}, "one_class"),
        (list("aabb"), {"sample_weight": [1, 1, 0, 0]}, "one_class"),
        ([2.5] * 4, {"task": "regression"}, "constant_target"),
        (list("aabb"), {"class_weight": {"c": 2}}, "unknown_class"),
        ([1e308, -1e308, 0.5, 1], {}, "overflow"),
        (list("aabb"), {"sample_weight": [1e308] * 4}, "overflow"),
        (list("aabb"), {"class_weight": {"a": 1e308}}, "overflow"),
        (list("aabb"), {"cv": 5}, "too_few_rows"),
        (list("aaab"), {"cv": 2}, "too_few_rows"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(y, options, code):
    with refused(code):
        mercer.train(column(0, 1, 2, 3), y, **options)


def test_columns_with_a_role_are_not_features():
    X, y = blobs(60)
    weights = 1 + np.arange(60) % 3
    records = [
        {"a": a, "b": b, "leak": label, "label": label, "weight": weight, "site": row % 6}
        for row, (a, b, label, weight) in enumerate(
            zip(*X[:, :2].T.tolist(), y.tolist(), weights.tolist(), strict=True)
        )
    ]
    roles = {"target": "label", "sample_weight": "weight", "groups": "site", "cv": 3}
    expected = mercer.train(X[:, :2], y, sample_weight=weights).answer(X[:, :2], scores=True).scores
    for choice in ({"ignore": ["leak"]}, {"features": ["a", "b"]}):
        model = mercer.train(records, **roles, **choice)
        assert model.answer(records, scores=True).scores == pytest.approx(expected)


def test_unlabelled_rows_are_left_out_and_support_refers_to_the_rows_as_sent():
    X, y = wave(60)
    padded = mercer.train(np.vstack([X[:7] * 50, X]), [None] * 7 + y.tolist(), tol=1e-8)
    clean = mercer.train(X, y, tol=1e-8)
    assert padded.predict(X) == pytest.approx(clean.predict(X), abs=1e-6)
    assert sorted(padded.support().indices) == sorted(7 + row for row in clean.support().indices)
    assert (padded.card.n_samples, warning_codes(padded.card)) == (60, ["unlabelled_rows"])


@pytest.mark.parametrize("options", [{"cv": 3, "probability": True}, {"tune": {"C": [1, 10]}}])
def test_progress_rises_to_the_end(options):
    seen = []
    fit_model(*blobs(), TrainOptions(**options), monitor=Monitor(seen.append))
    assert len(set(seen)) > 3
    assert max(seen) == pytest.approx(1)


def test_a_search_can_be_cancelled():
    seen = []
    monitor = Monitor(seen.append, should_stop=lambda: bool(seen))
    with pytest.raises(Cancelled):
        fit_model(*blobs(), TrainOptions(tune=True), monitor=monitor)
    assert max(seen) < 0.5


def test_a_search_stops_at_its_time_limit():
    with pytest.raises(InvalidInput, match="time_limit"):
        mercer.train(*blobs(), tune=True, time_limit=1e-6)
