"""Small tables for requests."""

import io
from uuid import uuid4

import numpy as np
from sklearn.datasets import load_wine

LINE = {"X": [[0], [1], [2], [7], [8], [9]], "y": ["low"] * 3 + ["high"] * 3}


def unique_name():
    return f"m{uuid4().hex[:12]}"


def wine():
    """The wine set as a data frame, with text labels in `cultivar`."""
    frame = load_wine(as_frame=True).frame
    return frame.assign(cultivar=frame.pop("target").map(dict(enumerate("abc"))))


def csv_part(frame, name="rows.csv"):
    return name, frame.to_csv(index=False).encode()


def npy_part(array):
    file = io.BytesIO()
    np.save(file, array)
    return "rows.npy", file.getvalue()
