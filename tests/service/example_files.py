"""Files for the tests of the page and the command line."""

import csv
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[2] / "examples"
WINE = EXAMPLES / "wine.csv"
NEW_WINE = EXAMPLES / "new-wine.csv"
NEW_WINE_CULTIVARS = ["a", "a", "b", "b", "c", "c"]


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def slow_to_tune(folder):
    """Random labels make every row a support vector, so tuning outlasts any test."""
    random = np.random.default_rng(0)
    rows = np.column_stack([random.normal(size=(30_000, 8)).round(3), random.random(30_000) < 0.5])
    return write_csv(folder / "noise.csv", [*"abcdefgh", "label"], rows.tolist())
