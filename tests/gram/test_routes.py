"""Each way to a vector kernel's values, against scikit-learn's pairwise functions."""

import numpy as np
import pytest
from scipy.sparse import csr_array, hstack, random_array
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

from mercer.errors import InvalidInput
from mercer.gram.matrix import evaluate, full_matrix
from mercer.kernels import Chi2, Cosine, Laplacian, Linear, Polynomial, Rbf, Sigmoid
from mercer.rows import Rows

rng = np.random.default_rng(0)
LAYOUTS = {
    "narrow": rng.random((600, 7)),
    "one-hot": (rng.random((130, 60)) < 0.2).astype(float),
    "wide": rng.random((130, 300)),
    "sparse": csr_array(random_array((130, 900), density=0.03, rng=rng)),
    "mostly unused columns": csr_array(random_array((40, 9000), density=0.001, rng=rng)),
}
KERNELS = [Linear(), Cosine(), Polynomial(), Sigmoid(), Rbf(), Laplacian(), Chi2()]


def product(gram, weights, queries):
    return evaluate(gram, gram.function(weights), queries)


def dense(vectors):
    return vectors if isinstance(vectors, np.ndarray) else vectors.toarray()


@pytest.mark.parametrize(("precision", "error"), [(np.float32, 1e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.type)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_blocks_and_products_are_right(layout, kernel, precision, error):
    sources, queries = LAYOUTS[layout][9:], LAYOUTS[layout][:20]
    kernel = kernel.resolve(Rows(sources))
    gram = kernel.gram(Rows(sources), precision)
    parameters = kernel.model_dump(exclude={"type"})
    among = pairwise_kernels(dense(sources), metric=kernel.type, **parameters)
    against = pairwise_kernels(dense(queries), dense(sources), metric=kernel.type, **parameters)
    weights = np.random.default_rng(1).normal(size=(gram.size, 3))
    atol = error * np.abs(among).max()

    np.testing.assert_allclose(full_matrix(gram), among, atol=atol)
    np.testing.assert_allclose(full_matrix(gram, Rows(queries)), against, atol=atol)
    for form in (weights, csr_array(weights)):
        ours = product(gram, form, Rows(queries))
        np.testing.assert_allclose(ours, against @ weights, atol=30 * atol)


@pytest.mark.parametrize("width", [3, 300])
def test_close_points_far_from_the_rest_keep_their_distances(width):
    X = np.random.default_rng(0).normal(size=(100, width))
    X[:30] += 1e9
    expected = np.exp(-cdist(X, X, "sqeuclidean") / width)
    np.testing.assert_allclose(
        full_matrix(Rbf(gamma=1 / width).gram(Rows(X))), expected, atol=1e-14
    )


@pytest.mark.parametrize("share", [1.0, 0.2])
def test_a_timestamp_column_in_sparse_rows_keeps_its_differences(share):
    stamps = (1.7e9 + np.arange(130.0) % 5) * (np.arange(130) < share * 130)
    X = csr_array(hstack([LAYOUTS["sparse"], csr_array(stamps[:, None])]))
    expected = np.exp(-0.1 * cdist(X.toarray(), X.toarray(), "sqeuclidean"))
    np.testing.assert_allclose(full_matrix(Rbf(gamma=0.1).gram(Rows(X))), expected, atol=1e-12)


def test_tanh_keeps_its_relative_accuracy_and_saturates():
    x = np.array([[1e-12], [1e-4], [0.3], [-25.0], [1e100]])
    ours = full_matrix(Sigmoid(gamma=1.0).gram(Rows(np.ones((1, 1)))), Rows(x))
    np.testing.assert_allclose(ours, np.tanh(x), rtol=1e-14)


def test_chi2_is_right_on_tiny_features():
    matrix = full_matrix(Chi2(gamma=1e40).gram(Rows(np.array([[1e-40], [3e-40]]))))
    assert matrix[0, 1] == pytest.approx(np.exp(-1))


def test_a_query_that_overflows_is_refused():
    gram = Polynomial(gamma=1.0).gram(Rows(np.ones((2, 2))))
    with pytest.raises(InvalidInput, match="magnitude"):
        product(gram, np.ones((2, 1)), Rows(np.full((1, 2), 1e200)))
