"""What each column is taken for, and that a value means the same in every query."""

import pickle
import uuid

import numpy as np
import pytest
from scipy.sparse import issparse

from mercer.errors import InvalidInput
from mercer.tables import Encoder, as_table
from tests.tables.samples import frame, kinds, read, vectors

RANDOM = np.random.default_rng(0)
SENTENCES = [" ".join(RANDOM.choice(["win", "a", "prize", "see", "you"], 8)) for _ in range(40)]
SEQUENCES = ["".join(RANDOM.choice(list("acgt"), 30)) for _ in range(40)]
KEYS = [str(uuid.UUID(bytes=RANDOM.bytes(16))) for _ in range(40)]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", ["1.5", 2, None, " 4 "] * 10, "number"),
        ("x", ["12%", "7.5%"] * 20, "number"),
        ("x", [True, "False", None, "TRUE"] * 10, "boolean"),
        ("x", ["2024-01-31", "2024-02-01T10:00:00Z"] * 20, "date"),
        ("x", ["red", "blue"] * 20, "category"),
        ("x", ["007", "120"] * 20, "category"),
        ("x", ["1", "2", "3", "4+"] * 10, "category"),
        ("x", ["same"] * 40, "constant"),
        ("x", [None] * 40, "empty"),
        ("x", KEYS, "identifier"),
        ("PassengerId", list(range(40)), "identifier"),
        ("humid", list(range(40)), "number"),
        ("x", SENTENCES, "free_text"),
        ("x", SEQUENCES, "free_text"),
    ],
)
def test_kind(name, values, kind):
    assert kinds(as_table({name: values, "other": list(range(40))}))[name] == kind


def test_what_is_left_out_is_reported_and_not_needed_later():
    encoder = Encoder.learn(as_table({"key": KEYS, "x": list(range(40))}), scale="none")
    assert [notice.code for notice in encoder.notices] == ["identifier_column"]
    assert vectors(encoder, [{"x": 3}]) == vectors(encoder, [[3]]) == [[3]]


@pytest.mark.parametrize("texts", [SENTENCES, SEQUENCES])
def test_text_alone_is_the_feature(texts):
    table = as_table({"key": KEYS, "text": texts})
    encoder = Encoder.learn(table)
    assert encoder.only_text
    assert {name: list(got) for name, got in encoder.encode(table)[0].texts.items()} == {
        "text": texts
    }


@pytest.mark.parametrize("strings", [["ab", "ab", ""], ["0101", "1", "NA"]])
def test_strings_as_rows_stay_as_they_are(strings):
    rows, _ = Encoder.verbatim(as_table(strings), text=True).encode(as_table(strings))
    assert rows.texts["0"].tolist() == strings


def test_a_kernel_may_name_its_text_columns():
    table = as_table({"word": ["ab", "cd"] * 20, "note": SENTENCES, "x": list(range(40))})
    assert kinds(table, text=["word"]) == {"word": "text", "note": "free_text", "x": "number"}
    assert kinds(table, text=True) == {"word": "category", "note": "text", "x": "number"}


def test_text_alone_is_refused_for_a_vector_kernel():
    with pytest.raises(InvalidInput, match="spectrum"):
        Encoder.learn(as_table(SENTENCES), text=False)


@pytest.fixture(scope="module")
def encoder():
    text = "size;code;grade;sold;day\n1,5;007;3;True;13/02/2024\n2,5;7;x;False;01/01/2024\n"
    text += "3,5;007;y;True;02/01/2024\n"
    data = Encoder.learn(read(text), scale="none").to_data()
    assert b"mercer" not in pickle.dumps(data)
    return Encoder.from_data(data)


@pytest.mark.parametrize(
    "query",
    [
        [{"size": 1.234, "code": "007", "grade": 3, "sold": True, "day": "2024-02-01"}],
        [
            {
                "DAY": "01/02/2024",
                "sold": "true",
                "grade": "3",
                "code": "007",
                "Size": "1,234",
                "z": [],
            }
        ],
        [[1.234, "007", 3.0, 1, "1 Feb 2024"]],
        "size;code;grade;sold;day\n1,234;007;3;TRUE;01/02/2024\n",
        "1,234;007;3;yes;01/02/2024",
        "day,size,code,grade,sold\n2024-02-01,1.234,007,3.0,True\n",
    ],
)
def test_a_query_is_read_by_the_models_types(encoder, query):
    rows, notices = encoder.encode(read(query) if isinstance(query, str) else as_table(query))
    assert rows.vectors.tolist() == [[1.234, 1, 19754, 1, 0, 1, 0, 0]]
    assert not notices


def test_unseen_values_and_gaps_are_reported(encoder):
    rows, notices = encoder.encode(as_table([[None, None, "new", False, "1970-01-02"]]))
    assert rows.vectors.tolist() == [[2.5, 0, 1, 1, 0, 0, 0, 0]]
    assert {notice.code for notice in notices} == {"missing_values", "unseen_category"}
    assert "'new'" in notices[-1].message


def test_columns_are_matched_by_name():
    encoder = Encoder.learn(as_table([{"a": 0, "b": 9}, {"a": 9, "b": 0}]), scale="none")
    assert vectors(encoder, [{"b": 0, "a": 9}]) == [[9, 0]]
    with pytest.raises(InvalidInput, match=r"lacks columns.*'b'"):
        vectors(encoder, [{"a": 9, "c": 0}])


@pytest.mark.parametrize("rows", [1, 2, 50])
@pytest.mark.parametrize("with_label", [False, True])
@pytest.mark.parametrize("columns", [["size", "mass", "city", "day"], ["city", "sold"], ["city"]])
def test_a_query_file_needs_no_header(columns, with_label, rows):
    table = frame()[[*columns, "label"]]
    encoder = Encoder.learn(as_table(table).drop(["label"]))
    query = table[:rows] if with_label else table[columns][:rows]
    content = query.to_csv(index=False, header=False)
    assert vectors(encoder, read(content)) == vectors(encoder, query)


def test_a_header_of_numbers_is_recognised_by_the_model():
    encoder = Encoder.learn(as_table({"2019": [1, 2], "2020": [3, 5]}), scale="none")
    assert vectors(encoder, read("2020,2019\n7,8\n")) == [[8, 7]]


def test_a_misnamed_header_is_not_taken_for_a_row():
    encoder = Encoder.learn(as_table({"text": SENTENCES}))
    with pytest.raises(InvalidInput, match="lacks columns"):
        encoder.encode(read("message\nsee you\n"))
    assert len(encoder.encode(read("win a prize\nsee you\n"))[0]) == 2


def test_a_header_alone_is_no_query():
    with pytest.raises(InvalidInput, match="no rows"):
        Encoder.learn(as_table({"a": [1, 2], "b": [3, 4]})).encode(read("a,b\n"))


def test_categories_and_booleans_stay_zero_or_one():
    table = as_table(frame())
    rows, _ = Encoder.learn(table).encode(table)
    assert set(rows.select(["city", "sold"]).vectors.flat) == {0, 1}


def test_many_categories_are_sparse():
    table = as_table({"x": np.arange(1800.0), "shop": [f"s{n % 600:03}" for n in range(1800)]})
    matrix = Encoder.learn(table, scale="none").encode(table)[0].vectors
    assert issparse(matrix)
    assert (matrix.toarray() == np.c_[np.arange(1800), np.tile(np.eye(600), (3, 1))]).all()


def test_names_that_the_model_never_had_are_reported():
    encoder = Encoder.learn(as_table([[1, 2], [3, 4]]), scale="none")
    rows, notices = encoder.encode(encoder.align(as_table([{"b": 5, "a": 6}])))
    assert rows.vectors.tolist() == [[5, 6]]
    assert [notice.code for notice in notices] == ["matched_by_position"]
