"""The examples in the docs. Tried in order, from `/train` down, each one succeeds."""

from typing import Any

from fastapi import Body, Path

MODEL = "example"
ALIAS = "production"

_RING = [[2.0, 0.0], [1.5, 1.5], [0.0, 2.0], [-1.5, 1.5]]
_RING += [[0 - x, 0 - y] for x, y in _RING]
_X = [[x / 5, y / 5] for x, y in _RING] + _RING
_Y = ["inner"] * len(_RING) + ["outer"] * len(_RING)
_NEW = [[0.1, -0.2], [1.8, 0.9]]


def _bodies(**by_summary: dict[str, Any]) -> Any:
    return Body(
        openapi_examples={
            name: {"summary": name.replace("_", " ").capitalize(), "value": value}
            for name, value in by_summary.items()
        }
    )


def in_path(value: str, description: str) -> Any:
    return Path(description=description, openapi_examples={value: {"value": value}})


TRAIN = _bodies(
    two_rings={"name": MODEL, "X": _X, "y": _Y},
    tuned_with_probabilities={
        "name": MODEL,
        "X": _X,
        "y": _Y,
        "tune": {"C": [1, 10], "gamma": [0.1, 1]},
        "cv": 4,
        "probability": True,
    },
    a_trial_that_stores_nothing={
        "X": _X,
        "y": _Y,
        "kernel": {"type": "poly", "degree": 2},
        "store": False,
        "query": _NEW,
    },
)
COLUMNS = _bodies(records={"X": [{"x": 0.4, "ring": "inner"}, {"x": 2, "ring": "outer"}]})
PREDICT = _bodies(two_rows={"model": MODEL, "X": _NEW, "scores": True})
EVALUATE = _bodies(two_rows={"model": MODEL, "X": _NEW, "y": ["inner", "outer"]})
KERNEL = _bodies(
    a_dot_product={"kernel": "linear", "X": [1, 2, 3], "Y": [4, 5, 6]},
    a_gram_matrix={"kernel": {"type": "rbf", "sigma": 1}, "X": [[0, 0], [1, 0], [3, 4]]},
    strings={"kernel": "spectrum", "X": ["kernel", "kennel", "colonel"]},
)
FEATURE_MAP = _bodies(
    degree_two={"kernel": {"type": "poly", "degree": 2, "gamma": 1, "coef0": 0}, "X": _NEW},
    a_taylor_map={"kernel": {"type": "rbf", "gamma": 0.5}, "X": _NEW, "order": 4},
)
PSD = _bodies(
    a_matrix_to_repair={"gram": [[1, 0.9, 0.1], [0.9, 1, 0.9], [0.1, 0.9, 1]], "repair": "clip"},
    a_kernel_on_rows={"kernel": {"type": "sigmoid", "gamma": 1}, "X": [[1], [2]]},
)
PROMOTE = _bodies(the_newest_version={"version": "newest"})
INFER = _bodies(
    two_rows={"inputs": [{"name": "X", "shape": [2, 2], "datatype": "FP64", "data": _NEW}]}
)
