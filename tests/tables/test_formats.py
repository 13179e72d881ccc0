"""Every format gives the same table, and a damaged file gives an error of ours."""

import contextlib
import gzip
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import random_array
from sklearn.datasets import dump_svmlight_file

from mercer.errors import InvalidInput, MercerError, UnreadableInput, UnsupportedFormat
from mercer.tables import Encoder, as_matrix, as_table, read_table
from tests.tables.samples import frame, learnt, read, vectors


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def npy(array):
    return written(lambda file: np.save(file, array))


def with_real_dates(table):
    return table.assign(day=pd.to_datetime(table.day))


FILES = {
    "t.csv": lambda t: t.to_csv(index=False).encode(),
    "t.tsv": lambda t: t.to_csv(index=False, sep="\t").encode(),
    "T.CSV.GZ": lambda t: gzip.compress(t.to_csv(index=False).encode()),
    "t.parquet": lambda t: with_real_dates(t).astype({"city": "category"}).to_parquet(),
    "t.xlsx": lambda t: written(lambda f: with_real_dates(t).to_excel(f, index=False)),
    "offset.xlsx": lambda t: written(lambda f: t.to_excel(f, index=False, startrow=2, startcol=1)),
    "t.json": lambda t: t.to_json(orient="records").encode(),
    "columns.json": lambda t: t.to_json().encode(),
    "split.json": lambda t: t.to_json(orient="split").encode(),
    "t.jsonl": lambda t: t.to_json(orient="records", lines=True).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_table(name):
    table = read_table(FILES[name](frame()), name)
    assert learnt(pickle.loads(pickle.dumps(table))) == learnt(as_table(frame()))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx", "t.json", "t.jsonl"])
def test_a_file_with_no_ending_is_told_by_its_content(name):
    assert read_table(FILES[name](frame()), "upload").shape == frame().shape


def test_json_is_told_behind_a_byte_order_mark():
    assert read(b"\xef\xbb\xbf\n" + FILES["t.json"](frame()), "t.txt").shape == frame().shape


def test_a_workbook_that_is_named_as_text_is_called_what_it_is():
    with pytest.raises(UnreadableInput, match="it is an xlsx workbook"):
        read(FILES["t.xlsx"](frame()), "t.csv")


def test_large_json_lines_keep_their_types():
    table = read_table(FILES["t.jsonl"](frame(4000)), "t.jsonl")
    assert learnt(table) == learnt(as_table(frame(4000)))
    assert table.column("day").tolist() == frame(4000).day.tolist()


def test_format_overrides_the_ending():
    assert read_table(b"[[1, 2]]", "rows.csv", "json").matrix.tolist() == [[1, 2]]


@pytest.mark.parametrize(("name", "format"), [("t.pdf", None), ("t.csv", "pickle")])
def test_an_unknown_format_is_refused(name, format):
    with pytest.raises(UnsupportedFormat, match="csv, tsv"):
        read_table(b"a,b\n1,2\n", name, format)


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_a_gram_matrix_keeps_float32(dtype):
    matrix = as_matrix(read(npy(np.eye(3, dtype=dtype)), "gram.npy"), "gram")
    assert matrix.dtype == np.float32
    assert (matrix == np.eye(3)).all()


def test_a_gram_matrix_may_be_text():
    gram = np.random.default_rng(0).normal(size=(50, 50))
    for delimiter in ", ":
        content = written(lambda file, mark=delimiter: np.savetxt(file, gram, delimiter=mark))
        assert (as_matrix(read(content, "gram.txt"), "gram") == gram).all()


def test_npy_keeps_column_order():
    array = np.asfortranarray(np.arange(6).reshape(2, 3))
    assert (read(npy(array), "x.npy").matrix == array).all()


def test_npy_is_never_unpickled():
    with pytest.raises(UnreadableInput, match="pickled"):
        read(npy(np.array([{}], dtype=object)), "x.npy")


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_text_round_trips(zero_based):
    matrix = random_array((3000, 40), density=0.2, rng=0, format="csr")
    labels = np.arange(3000) % 3 - 1
    content = written(
        lambda f: dump_svmlight_file(matrix, labels, f, zero_based=zero_based, comment="x")
    )
    table = read(content, "a9a.t")
    np.testing.assert_allclose(table.matrix.toarray(), matrix.toarray(), rtol=1e-14)
    assert table.labels.tolist() == labels.tolist()


def test_libsvm_lines_may_be_bare_unsorted_or_unlabelled():
    table = read("+1\r\n\r\n-1 3:1 1:2 \r\n2:7", "x.libsvm")
    assert table.matrix.toarray().tolist() == [[0, 0, 0], [2, 0, 1], [0, 7, 0]]
    assert table.labels.tolist() == [1, -1, None]


def test_the_index_base_is_the_training_files():
    encoder = Encoder.learn(read("0 0:1 1:2\n1 2:3\n", "x.libsvm"), scale="none")
    assert vectors(Encoder.from_data(encoder.to_data()), read("1 2:5", "q.libsvm")) == [[0, 0, 5]]


def test_libsvm_queries_take_the_training_width():
    encoder = Encoder.learn(read("0 1:1 2:2\n1 3:3\n", "x.libsvm"), scale="none")
    assert vectors(encoder, read("1 1:5", "q.libsvm")) == [[5, 0, 0]]
    rows, notices = encoder.encode(read("1 2:5 9:1", "q.libsvm"))
    assert (rows.vectors.tolist(), notices[0].code) == ([[0, 5, 0]], "unseen_feature")
    with pytest.raises(InvalidInput, match="index 0"):
        encoder.encode(read("1 0:5", "q.libsvm"))


@pytest.mark.parametrize(
    "line",
    [
        "1 1:0.5 2:? 3:2",
        "1 2:1 2:4",
        "1 2:",
        "1 :2",
        "1 2",
        "1 1:2:3",
        "x 1:2",
        "1 1:nan",
        "1 -1:2",
        "1 1.5:2",
    ],
)
def test_a_bad_libsvm_token_is_named_by_its_line(line):
    with pytest.raises(InvalidInput, match="Line 2 "):
        read(f"0 1:1\n{line}\n0 1:2\n", "x.libsvm")


def test_a_bad_json_line_is_named():
    with pytest.raises(UnreadableInput, match="line 2"):
        read('{"a": 1}\n{"a": }\n', "x.jsonl")


@pytest.mark.parametrize("name", [*FILES, "t.npy", "t.libsvm"])
def test_damage_gives_only_our_errors(name):
    others = {"t.npy": npy(np.eye(9)), "t.libsvm": b"1 1:0.5 3:2\n-1 2:1e3\n" * 9}
    content = others.get(name) or FILES[name](frame(45))
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(40):
        damaged = bytearray(content[: random.choice([len(content), random.integers(len(content))])])
        for at in random.integers(len(damaged), size=3) if damaged else ():
            damaged[at] = random.integers(256)
        refused += 1
        with contextlib.suppress(MercerError):
            table = read_table(bytes(damaged), name)
            assert len(Encoder.learn(table).encode(table)[0]) == len(table)
            refused -= 1
    assert refused


def test_a_nested_column_is_an_error_only_if_it_is_used():
    table = read(frame().assign(tags=[[1, 2]] * 60).to_parquet(), "t.parquet")
    assert learnt(table.drop(["tags"])) == learnt(as_table(frame()))
    with pytest.raises(InvalidInput, match="'tags'"):
        learnt(table)


def test_libsvm_columns_cannot_be_dropped():
    with pytest.raises(InvalidInput, match="no named columns"):
        read("1 1:2 2:3", "x.libsvm").drop(["0"])
