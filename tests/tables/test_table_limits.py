"""Input just past a limit is refused by the limit's name."""

import gzip
import io

import numpy as np
import pytest
from openpyxl import Workbook

from mercer.errors import LimitExceeded
from mercer.limits import limits
from mercer.tables import Encoder, Labels, as_column, as_matrix, as_table
from tests.tables.samples import frame, read


@pytest.fixture
def limit(monkeypatch):
    def lower(name, value):
        monkeypatch.setenv(name, str(value))
        limits.cache_clear()
        return pytest.raises(LimitExceeded, match=name)

    yield lower
    limits.cache_clear()


def workbook(cells):
    book, file = Workbook(), io.BytesIO()
    for place, value in cells.items():
        book.active[place] = value
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("tail", [b"", gzip.compress(b"1\n")], ids=["declared", "understated"])
def test_gzip_inflation(limit, tail):
    with limit("MERCER_MAX_BODY_BYTES", 10_000):
        read(gzip.compress(b"1\n" * 5001) + tail, "x.csv.gz")


def test_xlsx_inflation(limit):
    content = workbook({f"A{row}": 1 for row in range(1, 2000)})
    with limit("MERCER_MAX_BODY_BYTES", 2 * len(content)):
        read(content, "x.xlsx")


def test_one_far_cell_of_a_sheet_is_not_loaded():
    with pytest.raises(LimitExceeded, match="far from the table"):
        read(workbook({"A1": 1, "XFD1048576": 2}), "x.xlsx")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("x.csv", lambda table: table.to_csv()),
        ("x.parquet", lambda table: table.to_parquet()),
        ("x.json", lambda table: table.to_json(orient="records")),
        ("x.jsonl", lambda table: table.to_json(orient="records", lines=True)),
        ("x.libsvm", lambda table: "1 1:1\n" * len(table)),
    ],
)
def test_rows(limit, name, save):
    refusal = limit("MERCER_MAX_ROWS", 50)
    assert len(read(save(frame(50)), name)) == 50
    with refusal:
        read(save(frame(51)), name)


def test_columns(limit):
    with limit("MERCER_MAX_COLUMNS", 5):
        read(frame().to_csv(index=False))


def test_a_far_libsvm_index():
    with pytest.raises(LimitExceeded, match="MERCER_MAX_WIDTH"):
        read("1 99999999999:1\n", "x.libsvm")


def test_encoded_width(limit):
    with limit("MERCER_MAX_WIDTH", 5):
        Encoder.learn(as_table([{"kind": letter} for letter in "abcdef" * 3]))


@pytest.mark.parametrize("length", [100_001, 200_000])
def test_string_length(length):
    with pytest.raises(LimitExceeded, match="MERCER_MAX_STRING_LENGTH"):
        as_table(["a" * length])
    with pytest.raises(LimitExceeded, match="MERCER_MAX_STRING_LENGTH"):
        read(f"text,n\n{'a' * length},1\n")


def test_classes(limit):
    with limit("MERCER_MAX_CLASSES", 2):
        _ = Labels(as_column(["a", "b", "c"], "y")).classes


def test_matrix_cells(limit):
    with limit("MERCER_MAX_MATRIX_CELLS", 8):
        as_matrix(np.eye(3), "gram")
