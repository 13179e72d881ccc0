"""Keep a data folder as this release writes it, with the answers that later ones must give.

Usage: python -m tests.service.store.snapshot RELEASE
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.service.harness import Server
from tests.service.operations import blobs, frozen_worker, running, submit

STORED = Path(__file__).with_name("stored")


def requests():
    """A small request for each task, learner, kernel and kind of column, by model name."""
    numbers = np.random.default_rng(0).random((18, 2)).round(3)
    X, amounts = numbers.tolist(), (numbers @ [3, -2]).tolist()
    classes = ["abc"[rank // 6] for rank in np.argsort(np.argsort(amounts))]
    texts = [f"{label * 3} and row {row} of {label * 4}" for row, label in enumerate(classes)]
    records = [
        {
            "size": None if row == 1 else size,
            "colour": ["red", "blue"][row % 2],
            "new": row % 3 == 0,
        }
        | {"day": f"2024-01-{row + 1:02}"}
        for row, (size, _) in enumerate(X)
    ]
    parts = [{"type": "rbf", "columns": ["size"]}, {"type": "spectrum", "columns": ["note"]}]
    noted = [{"size": size, "note": text} for (size, _), text in zip(X, texts, strict=True)]
    labelled = {"X": X, "y": classes}
    vector = ["linear", "poly", "rbf", "sigmoid", "laplacian", "chi2", "cosine"]
    return {
        **{kernel: labelled | {"kernel": kernel} for kernel in [*vector, "cluster", "manifold"]},
        "precomputed": {"X": (numbers @ numbers.T).tolist(), "y": classes, "kernel": "precomputed"},
        "spectrum": {"X": texts, "y": classes, "kernel": "spectrum"},
        "subsequence": {"X": texts, "y": classes, "kernel": "subsequence"},
        "sum": {"X": noted, "y": classes, "kernel": {"type": "sum", "kernels": parts}},
        "product": labelled | {"kernel": {"type": "product", "kernels": ["rbf", "poly"]}},
        "table": {"X": records, "y": classes, "probability": True, "tune": {"C": [1, 10]}, "cv": 3},
        "regression": {"X": X, "y": amounts, "scale": "minmax"},
        "ridge": labelled | {"method": "ridge"},
        "approximate": labelled | {"approximate": 6},
        "outlier": {"X": X, "task": "outlier", "nu": 0.3},
        "embedding": {"X": X, "task": "embedding"},
    }


def sparse_answer(server):
    """What a model of wide LIBSVM text, whose support vectors stay sparse, says of that text."""
    text = "".join(f"{row % 2} {row % 2 + 1}:{row / 4} {900 * row}:1\n" for row in range(1, 7))
    files = {"X": ("rows.libsvm", text)}
    server.client.post("/train", data={"name": "sparse"}, files=files).raise_for_status()
    request = {"model": "sparse", "X": text, "scores": True}
    return {"request": request, "answer": ask(server, **request)}


def ask(server, model, X, scores):
    """The `/predict` answer for JSON rows, or for LIBSVM text."""
    if not isinstance(X, str):
        return server.predict(model, X, scores=scores)
    form = {"data": {"model": model, "scores": scores}, "files": {"X": ("rows.libsvm", X)}}
    return server.client.post("/predict", **form).raise_for_status().json()


def fill(server):
    """Train the models, and leave an alias, a deleted version, a failed job and a queued one."""
    answers = [sparse_answer(server)]
    for name, fields in requests().items():
        card = server.train(name=name, **fields)
        scored = card["task"] in {"classification", "outlier"}
        request = {"model": name, "X": fields["X"][::5], "scores": scored}
        answers.append({"request": request, "answer": ask(server, **request)})
    server.train(name="rbf", **blobs())
    server.client.delete("/models/rbf@2").raise_for_status()
    server.client.put("/models/rbf/aliases/live", json={"version": 1}).raise_for_status()
    server.client.post("/train", json={"name": "failed", "X": [[0], [1]], "y": [0, 0]})
    frozen_worker(server)
    running(server, submit(server, name="unfinished", **blobs()))
    return answers


def main(release):
    destination = STORED / release
    destination.mkdir(parents=True)
    with TemporaryDirectory() as folder:
        with closing(Server(Path(folder), {"MERCER_JOB_WORKERS": 1})) as server:
            answers = fill(server.start())
        for part in "models", "jobs":
            shutil.copytree(server.data_dir / part, destination / part)
        with closing(sqlite3.connect(server.data_dir / "catalogue.sqlite")) as catalogue:
            catalogue.execute("VACUUM INTO ?", [str(destination / "catalogue.sqlite")])
    (destination / "answers.jsonl").write_text("".join(f"{json.dumps(a)}\n" for a in answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
