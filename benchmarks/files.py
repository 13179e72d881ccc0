"""Bytes in each file format to a table, beside the reader that scikit-learn's users would call."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks.arena import Contender
from benchmarks.contenders import SKLEARN, call
from benchmarks.harness import MERCER
from mercer.tables import read_table

_FEATURES = 20


@dataclass(frozen=True)
class Format:
    rows: int
    write: Callable[[pd.DataFrame, BytesIO], object]
    peer: str
    read: Callable[[BytesIO], Any]


_read_csv = partial(pd.read_csv, engine="pyarrow")

FORMATS = {
    "csv": Format(50_000, partial(pd.DataFrame.to_csv, index=False), "pandas", _read_csv),
    "tsv": Format(
        50_000,
        partial(pd.DataFrame.to_csv, index=False, sep="\t"),
        "pandas",
        partial(_read_csv, sep="\t"),
    ),
    "csv.gz": Format(
        50_000,
        lambda frame, file: file.write(gzip.compress(frame.to_csv(index=False).encode(), 1)),
        "pandas",
        partial(_read_csv, compression="gzip"),
    ),
    "parquet": Format(100_000, pd.DataFrame.to_parquet, "pandas", pd.read_parquet),
    "xlsx": Format(
        5_000,
        partial(pd.DataFrame.to_excel, index=False),
        "pandas",
        partial(pd.read_excel, engine="calamine"),
    ),
    "json": Format(20_000, partial(pd.DataFrame.to_json, orient="records"), "pandas", pd.read_json),
    "jsonl": Format(
        20_000,
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        "pandas",
        partial(pd.read_json, lines=True, engine="pyarrow"),
    ),
    "npy": Format(100_000, lambda frame, file: np.save(file, frame.to_numpy()), "NumPy", np.load),
    "libsvm": Format(
        20_000,
        lambda frame, file: dump_svmlight_file(frame, np.arange(len(frame)) % 2, file),
        SKLEARN,
        load_svmlight_file,
    ),
}


def readers(table: str, ending: str) -> list[Contender]:
    form = FORMATS[ending]
    values = np.random.default_rng(0).normal(size=(form.rows, _FEATURES)).round(5)
    file = BytesIO()
    form.write(pd.DataFrame(values).add_prefix("x"), file)
    return [
        call(MERCER, table, read_table, file.getvalue(), f"table.{ending}"),
        call(form.peer, table, _read, form.read, file.getvalue()),
    ]


def _read(read: Callable[[BytesIO], Any], content: bytes) -> Any:
    return read(BytesIO(content))
