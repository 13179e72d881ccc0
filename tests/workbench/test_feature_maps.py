import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

import mercer
from mercer.errors import InvalidInput, LimitExceeded
from mercer.workbench import feature_map

ROOT_2 = math.sqrt(2)


def poly(degree=2, coef0=1, gamma=1):
    return {"type": "poly", "degree": degree, "coef0": coef0, "gamma": gamma}


def test_the_homogeneous_quadratic_map_has_three_terms():
    answer = feature_map(poly(coef0=0), [3, 5])
    assert answer.terms == ["x₁²", "√2·x₁x₂", "x₂²"]
    assert_allclose(answer.features, [[9, 15 * ROOT_2, 25]])


def test_the_full_quadratic_map_has_six_terms():
    answer = feature_map(poly(), [3, 5])
    assert answer.terms == ["1", "√2·x₁", "√2·x₂", "x₁²", "√2·x₁x₂", "x₂²"]
    assert_allclose(answer.features, [[1, 3 * ROOT_2, 5 * ROOT_2, 9, 15 * ROOT_2, 25]])


def test_three_features_at_degree_three_give_nineteen_terms_and_a_constant():
    answer = feature_map(poly(degree=3), [1, 2, 3])
    assert (answer.dimension, answer.terms[0], len(set(answer.terms[1:]))) == (20, "1", 19)
    assert "√6·x₁x₂x₃" in answer.terms


def test_terms_carry_column_names_and_every_factor():
    assert feature_map(poly(coef0=0, gamma=2), [{"mass": 1, "age": 2}]).terms == [
        "2·mass²",
        "√8·mass·age",
        "2·age²",
    ]
    damped = feature_map({"type": "rbf", "gamma": 1}, [1], order=1).terms
    assert damped == ["exp(−1‖x‖²)", "√2·x₁·exp(−1‖x‖²)"]


def test_a_category_has_a_named_term_for_each_level():
    answer = feature_map("linear", [{"hue": "red", "age": 2}, {"hue": "blue", "age": 3}])
    first = dict(zip(answer.terms, answer.features[0], strict=True))
    assert first == {"age": 2, "hue[red]": 1, "hue[blue]": 0}


def test_the_linear_map_is_the_identity():
    answer = feature_map("linear", csr_array([[1.0, 0], [0, 4]]))
    assert (answer.features.tolist(), answer.terms) == ([[1, 0], [0, 4]], ["x₁", "x₂"])
    assert (answer.max_error, answer.error_bound) == (0, None)


@pytest.mark.parametrize("seed", range(25))
def test_polynomial_maps_reproduce_the_kernel_to_round_off(seed):
    random = np.random.default_rng(seed)
    width, degree = random.integers(1, 7, 2).tolist()
    gamma, coef0 = 10 ** random.uniform(-2, 1), seed % 2 * random.uniform(0, 3)
    X = random.normal(size=(12, width))
    answer = feature_map(poly(degree, coef0, gamma), X)
    expected = polynomial_kernel(X, degree=degree, gamma=gamma, coef0=coef0)
    roundoff = 1e-13 * expected.max()
    assert_allclose(answer.features @ answer.features.T, expected, rtol=0, atol=roundoff)
    assert answer.max_error <= roundoff
    assert answer.dimension == len(answer.terms) == math.comb(width + degree - (coef0 == 0), degree)


@pytest.mark.parametrize("seed", range(15))
def test_the_rbf_error_stays_under_its_bound_and_falls_with_order(seed):
    random = np.random.default_rng(seed)
    X, gamma = random.uniform(-1, 1, (10, 1 + seed % 3)), 10 ** random.uniform(-1, 0.3)
    errors = []
    for order in (0, 1, 2, 4, 6, 40):
        answer = feature_map({"type": "rbf", "gamma": gamma}, X, order)
        errors.append(
            np.abs(answer.features @ answer.features.T - rbf_kernel(X, gamma=gamma)).max()
        )
        assert answer.max_error == pytest.approx(errors[-1], abs=1e-14)
        assert answer.max_error <= answer.error_bound <= answer.max_error + 1e-11
    assert errors == sorted(set(errors), reverse=True)


def test_a_far_row_gets_an_honest_bound():
    answer = feature_map({"type": "rbf", "gamma": 1}, [[0], [1e9]], order=100)
    assert answer.max_error == 1 <= answer.error_bound


def test_a_linear_svm_on_the_mapped_circles_is_the_poly_svm_on_the_raw_ones():
    X, y = make_circles(200, noise=0.08, factor=0.5, random_state=0)
    lifted = feature_map(poly(), X).features
    by_map = mercer.train(lifted, y, kernel="linear", scale="none", tol=1e-8)
    by_trick = mercer.train(X, y, kernel=poly(), scale="none", tol=1e-8)
    scores = by_trick.answer(X, scores=True).scores
    assert_allclose(by_map.answer(lifted, scores=True).scores, scores, atol=1e-6)
    assert np.mean((scores > 0) == y) > 0.98


@pytest.mark.parametrize(
    ("width", "degree", "dimension"), [(100, 5, "96560646"), (100_000, 1000, r"\d\.\d+e\+24\d\d")]
)
def test_a_map_too_wide_to_build_is_refused_with_its_dimension(width, degree, dimension):
    with pytest.raises(LimitExceeded, match=f"dimension {dimension} .*MERCER_MAX_MAP_TERMS"):
        feature_map(poly(degree), np.ones((1, width)))


@pytest.mark.parametrize(
    ("kernel", "order", "message"),
    [
        ("sigmoid", None, "linear, poly and rbf"),
        (poly(coef0=-1), None, "negative `coef0`"),
        (poly(), 3, "`order` has no effect"),
        ("rbf", 101, "from 0 to 100"),
        (poly(degree=200, gamma=4000), None, "ower `gamma` or `degree`"),
    ],
)
def test_a_map_that_cannot_be_built_says_why(kernel, order, message):
    with pytest.raises(InvalidInput, match=message):
        feature_map(kernel, [[1], [4]], order)
