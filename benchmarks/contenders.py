"""One model, fitted and applied by each library at its best."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.metrics import r2_score

from benchmarks.arena import Contender, Watch
from benchmarks.datasets import Split
from benchmarks.harness import MERCER, gemm_rate

SKLEARN, SKLEARNEX, ONNXRUNTIME = "scikit-learn", "sklearnex", "onnxruntime"
CACHE_MEGABYTES = 4000

_SVM_MODULES = {MERCER: "mercer.estimators", SKLEARN: "sklearn.svm", SKLEARNEX: "sklearnex.svm"}
_TASKS = {"SVC": "classification", "SVR": "regression", "OneClassSVM": "outlier"}


@dataclass(frozen=True)
class Tables:
    """The titles of the tables that a case goes into."""

    fit: str
    predict: str
    floor: bool = False


@dataclass(frozen=True)
class Svm:
    """A model in scikit-learn's terms."""

    name: str = "SVC"
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def estimator(self, side: str) -> Any:
        kind = getattr(import_module(_SVM_MODULES[side]), self.name)
        return kind(**self.parameters, cache_size=CACHE_MEGABYTES)

    def options(self) -> dict[str, Any]:
        """The same model in the terms of `mercer.train`."""
        options = dict(self.parameters)
        kernel = {"type": options.pop("kernel", "rbf")}
        kernel |= {key: options.pop(key) for key in ("gamma", "degree", "coef0") if key in options}
        task = _TASKS[self.name.removeprefix("Nu")]
        return {"task": task, "kernel": kernel, "scale": "none", **options}

    def contenders(self, split: Split, tables: Tables, *, drop_in: bool = False) -> list[Contender]:
        """Every side. With `drop_in`, Mercer plays through its estimators."""
        if self.name == "OneClassSVM":
            split = Split(split.X, None, split.X_test, np.ones(len(split.y_test), dtype=int))
        ours = (
            Contender(MERCER, play_estimator, (partial(self.estimator, MERCER), split, tables))
            if drop_in
            else Contender(MERCER, play_library, (self.options(), split, tables))
        )
        portable = not issparse(split.X) and self.parameters.get("kernel") != "precomputed"
        play = play_with_onnxruntime if portable else play_estimator
        theirs = [Contender(SKLEARN, play, (partial(self.estimator, SKLEARN), split, tables))]
        if self.name != "OneClassSVM":
            theirs += accelerated(partial(self.estimator, SKLEARNEX), split, tables)
        return [ours, *theirs]


def accelerated(make: Callable[[], Any], split: Split, tables: Tables) -> list[Contender]:
    """sklearnex in each float type, where it is installed: it runs only on x86."""
    precisions = (np.float32, np.float64) if find_spec("sklearnex") else ()
    return [
        Contender(SKLEARNEX, _play_in, (precision, make, split, tables)) for precision in precisions
    ]


def score(split: Split, predictions: np.ndarray) -> float:
    """R² for a target of floats, else accuracy."""
    if split.y_test.dtype.kind == "f":
        return r2_score(split.y_test, predictions)
    return np.mean(split.y_test == predictions)


def play_library(watch: Watch, options: Mapping[str, Any], split: Split, tables: Tables) -> None:
    import mercer

    model = watch.time(tables.fit, lambda: mercer.train(split.X, split.y, **options))
    if tables.floor:
        watch.floor(model.card.n_support * split.X.size / gemm_rate())
    watch.score(score(split, watch.time(tables.predict, lambda: model.predict(split.X_test))))


def play_estimator(watch: Watch, make: Callable[[], Any], split: Split, tables: Tables) -> Any:
    model = make()
    watch.time(tables.fit, lambda: model.fit(split.X, split.y))
    watch.score(score(split, watch.time(tables.predict, lambda: model.predict(split.X_test))))
    return model


def _play_in(
    watch: Watch, precision: type, make: Callable[[], Any], split: Split, tables: Tables
) -> None:
    play_estimator(watch, make, split.astype(precision), tables)


def play_with_onnxruntime(
    watch: Watch, make: Callable[[], Any], split: Split, tables: Tables
) -> None:
    """scikit-learn, and then onnxruntime on the model that it fitted."""
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    model = play_estimator(watch, make, split, tables)
    model.decision_function_shape = "ovo"  # Spares the graph the scores that no one asked for.
    queries = split.X_test.astype(np.float32)
    graph = to_onnx(model, queries[:1], options={"zipmap": False} if is_classifier(model) else None)
    session = InferenceSession(graph.SerializeToString())
    outputs = [session.get_outputs()[0].name]
    [labels] = watch.time(tables.predict, lambda: session.run(outputs, {"X": queries}), ONNXRUNTIME)
    watch.score(score(split, labels.ravel()))


def call(side: str, table: str, function: Callable[..., Any], *arguments: Any) -> Contender:
    """A contender that is one call, with no score."""
    return Contender(side, _play_call, (table, partial(function, *arguments)))


def _play_call(watch: Watch, table: str, work: Callable[[], Any]) -> None:
    watch.time(table, work)
