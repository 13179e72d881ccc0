"""The linear algebra of kernels that are learnt from a graph over the rows.

Each ends in a projection P, which gives any point the features k(x, ·) P from its base kernel with
the graph's rows.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cholesky, eigh, lapack, solve_triangular

from mercer.arrays import Floats
from mercer.errors import InvalidInput

_EPSILON = float(np.finfo(np.float64).eps)
_SCALE_NEIGHBOUR = 4


def squared_distances(products: Floats) -> Floats:
    """‖x − y‖² from inner products, in place. Round-off becomes 0, and the diagonal infinite."""
    norms = products.diagonal().copy()
    sums = np.add.outer(norms, norms)
    products *= -2
    products += sums
    sums *= 64 * _EPSILON
    products[products <= np.abs(sums, out=sums)] = 0
    np.fill_diagonal(products, np.inf)
    return products


def local_scale(distances: Floats) -> float:
    """s²: the median squared distance to the 4th neighbour, passing over copies if that is 0."""
    rank = max(0, min(_SCALE_NEIGHBOUR, len(distances) - 1) - 1)
    scale = np.median(np.partition(distances, rank, axis=1)[:, rank])
    if scale == 0:
        scale = np.median(distances.min(axis=1, where=distances > 0, initial=np.inf))
    return float(scale) if np.isfinite(scale) else 1.0


def neighbour_laplacian(distances: Floats, neighbors: int) -> Floats:
    """L = D − W, where W = exp(−d²/s²) joins each row and its nearest `neighbors`.

    Rows that tie for the last place are all joined, so that their order does not matter.
    """
    rank = max(0, min(neighbors, len(distances) - 1) - 1)
    reach = np.partition(distances, rank, axis=1)[:, [rank]] * (1 + 1e-9)
    joined = distances <= reach
    joined |= joined.T
    laplacian = np.zeros_like(distances)
    laplacian[joined] = -np.exp(-distances[joined] / local_scale(distances))
    np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
    return laplacian


def spectral_projection(
    affinity: Floats, transfer: Callable[[Floats], Floats], components: int | None
) -> Floats:
    """P = D^-½ U √φ(Λ) Λ⁻¹, where D^-½ K D^-½ = U Λ Uᵀ and D holds the row sums of K.

    By Nyström's formula, k(x, ·) P is the point's row of U √φ(Λ), up to its length.
    """
    size = len(affinity)
    degrees = affinity.sum(axis=1)
    if affinity.min() < -np.sqrt(_EPSILON) * affinity.max() or not degrees.any():
        raise InvalidInput(
            "invalid_kernel",
            "The cluster kernel's `base` gives the weights of a graph, which cannot be negative "
            "or all zero as they are here. Use a base such as rbf.",
        )
    scales = np.divide(1, np.sqrt(np.abs(degrees)), out=np.zeros(size), where=degrees > 0)
    affinity *= scales
    affinity *= scales[:, None]
    largest = None if components is None else (max(0, size - components), size - 1)
    values, vectors = eigh(affinity.T, subset_by_index=largest, overwrite_a=True)
    kept = values > size * _EPSILON
    values, vectors = values[kept], vectors[:, kept]
    return np.ascontiguousarray(scales[:, None] * vectors * (np.sqrt(transfer(values)) / values))


def deforming_projection(gram: Floats, penalty: Floats) -> Floats:
    """P such that P Pᵀ = (I + M K)⁻¹ M, for a Gram matrix K and a PSD penalty M.

    With M = R Rᵀ that is R (I + Rᵀ K R)⁻¹ Rᵀ, which stays symmetric however strong M is.
    """
    factor, pivots, rank, _ = lapack.dpstrf(penalty.T, lower=True, overwrite_a=True)
    if rank == 0:
        return np.zeros((len(gram), 1))
    root = np.empty((len(gram), rank))
    root[pivots - 1] = np.tril(factor[:, :rank])
    with np.errstate(over="ignore", invalid="ignore"):
        inner = root.T @ gram @ root
    inner[np.diag_indices(rank)] += 1
    try:
        lower = cholesky(inner.T, lower=True, overwrite_a=True)
    except ValueError as error:
        raise InvalidInput(
            "invalid_kernel",
            "The manifold kernel cannot deform this `base` on these rows. Use a positive "
            "semidefinite base such as rbf, or lower `strength`.",
        ) from error
    return np.ascontiguousarray(solve_triangular(lower, root.T, lower=True, overwrite_b=True).T)
