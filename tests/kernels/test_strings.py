import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import mercer
from mercer.errors import InvalidInput, LimitExceeded
from mercer.gram.matrix import full_matrix
from mercer.kernels import Spectrum, Subsequence
from mercer.limits import limits
from mercer.workbench import kernel_matrix
from tests.kernels.oracles import plain_matrix, text_rows

# A small alphabet makes matches likely. It has a NUL, a combining accent and a lone surrogate.
LETTERS = st.sampled_from(["a", "b", " ", "\0", "\u0301", "語", "🙂", "\ud800"])
STRINGS = st.lists(st.lists(LETTERS, max_size=9).map("".join) | st.text(max_size=6), min_size=1)
SHARED = {"length": st.integers(1, 4), "normalize": st.booleans()}
KERNELS = st.builds(Spectrum, **SHARED, columns=st.none()) | st.builds(
    Subsequence, **SHARED, decay=st.floats(0.05, 1), columns=st.none()
)


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(KERNELS, STRINGS, STRINGS)
def test_string_kernels_equal_a_brute_force_count(kernel, sources, queries):
    sources, queries = text_rows(sources), text_rows(queries)
    gram = kernel.gram(sources)
    assert_allclose(full_matrix(gram), plain_matrix(kernel, sources, sources, None), rtol=1e-12)
    expected = plain_matrix(kernel, queries, sources, None)
    assert_allclose(full_matrix(gram, queries), expected, rtol=1e-12)


def test_many_distinct_substrings_are_all_told_apart():
    random = np.random.default_rng(0)
    rows = text_rows(["".join(random.choice(list("acgt"), 400)) for _ in range(12)])
    kernel = Spectrum(length=6, normalize=False)
    assert (full_matrix(kernel.gram(rows)) == plain_matrix(kernel, rows, rows, None)).all()


def test_cat_and_car_have_the_values_in_the_paper():
    written = {"type": "subsequence", "length": 2, "decay": 0.5}
    raw = kernel_matrix(written | {"normalize": False}, ["cat", "car"]).matrix
    assert_allclose(raw[0], [2 * 0.5**4 + 0.5**6, 0.5**4])
    assert_allclose(kernel_matrix(written, ["cat"], ["car"]).matrix, [[1 / (2 + 0.5**2)]])


@pytest.mark.parametrize("kernel", ["spectrum", "subsequence"])
class TestBothKernels:
    def test_empty_and_short_strings_match_nothing(self, kernel):
        assert_allclose(kernel_matrix(kernel, ["", "ab", "abc"]).matrix, np.diag([0, 0, 1]))
        assert not kernel_matrix(kernel, ["", "a"], ["abc"]).matrix.any()

    def test_strings_are_compared_exactly_as_sent(self, kernel):
        strings = ["007", "7.0", " a ", "NaN", "True", "true"]
        counted = kernel_matrix(kernel, strings)
        rows = text_rows(strings)
        assert_allclose(counted.matrix, plain_matrix(counted.kernel, rows, rows, None))

    def test_several_text_columns_are_averaged(self, kernel):
        table = [{"title": "abc", "body": "xyz"}, {"title": "abc", "body": "uvw"}]
        assert_allclose(kernel_matrix(kernel, table).matrix, [[1, 0.5], [0.5, 1]])

    def test_numbers_are_refused(self, kernel):
        with pytest.raises(InvalidInput, match="text"):
            kernel_matrix(kernel, [[1.0, 2.0], [3.0, 4.0]])

    def test_a_planted_motif_is_learnt(self, kernel):
        random = np.random.default_rng(0)
        y = np.arange(120) % 2
        noise = ["".join(random.choice(list("acgt"), 30)) for _ in y]
        X = [
            text[:9] + "gattacagg" * label + text[9:] for text, label in zip(noise, y, strict=True)
        ]
        model = mercer.train(X[:80], y[:80], kernel={"type": kernel, "length": 5}, C=10)
        assert np.mean(model.predict(X[80:]) == y[80:]) >= 0.9


def test_a_tiny_decay_does_not_underflow_a_normalised_value():
    written = {"type": "subsequence", "length": 20, "decay": 1e-30}
    assert_allclose(kernel_matrix(written, ["ab" * 10] * 2).matrix, 1)


def test_a_count_too_large_for_a_float_is_refused():
    with pytest.raises(InvalidInput, match="Lower `length` or `decay`"):
        kernel_matrix({"type": "subsequence", "length": 100, "decay": 1}, ["a" * 1500])


@pytest.mark.parametrize(
    ("kernel", "limit"),
    [("spectrum", "max_string_length"), ("subsequence", "max_subsequence_length")],
)
def test_a_string_past_the_limit_is_refused_on_either_side(kernel, limit):
    long = ["a" * (getattr(limits(), limit) + 1)]
    for X, Y in ((long, ["abc"]), (["abc"], long)):
        with pytest.raises(LimitExceeded, match=limit.upper()):
            kernel_matrix(kernel, X, Y)


def test_hours_of_work_are_refused_before_any_of_it():
    with pytest.raises(LimitExceeded, match="MERCER_MAX_MATRIX_WORK"):
        kernel_matrix("subsequence", ["ab" * 4000] * 1000)
    with pytest.raises(LimitExceeded, match="MERCER_MAX_MATRIX_WORK"):
        mercer.train(["ab" * 4000, "ba" * 4000] * 1000, [0, 1] * 1000, kernel="subsequence")
