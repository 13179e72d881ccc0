"""Explicit feature maps: weighted monomials whose dot product is a kernel."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy.special import gammainc

from mercer.arrays import Floats
from mercer.errors import InvalidInput, LimitExceeded
from mercer.limits import require_within

Monomial: TypeAlias = tuple[tuple[int, int], ...]
"""Pairs of a variable and its power, in order of variable."""

_ROUNDOFF = 1e-12
_MOST_DIGITS_SHOWN = 30
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class Series:
    """Σₘ aₘ (γ⟨x,y⟩)ᵐ / m! over some `degrees`, times exp(−γ‖x‖²) exp(−γ‖y‖²) if `damped`.

    By the multinomial theorem, its features are √(aₘ γᵐ / α!) xᵅ for all powers α that sum to m.
    Coefficients are decimals, which do not overflow.
    """

    gamma: float
    degrees: range
    coefficient: Callable[[int], Decimal]
    damped: bool = False

    def dimension(self, width: int) -> int:
        """How many monomials in `width` variables have one of the degrees."""
        lowest, highest = self.degrees[0], self.degrees[-1]
        below = math.comb(width + lowest - 1, width) if lowest else 0
        return math.comb(width + highest, highest) - below


def polynomial_series(gamma: float, coef0: float, degree: int) -> Series:
    """(γ⟨x,y⟩ + c)ᵈ, which has aₘ = cᵈ⁻ᵐ d! / (d − m)!."""
    if coef0 < 0:
        raise InvalidInput(
            "no_feature_map",
            "A poly kernel with a negative `coef0` is not an inner product, so it has no feature "
            "map. Use a `coef0` of 0 or more.",
        )

    def coefficient(m: int) -> Decimal:
        constant = Decimal(coef0) ** (degree - m) if m < degree else Decimal(1)
        return constant * math.perm(degree, m)

    return Series(gamma, range(0 if coef0 else degree, degree + 1), coefficient)


def rbf_series(gamma: float, order: int) -> Series:
    """exp(−γ‖x − y‖²), with the Taylor series of its factor exp(2γ⟨x,y⟩) cut at `order`."""
    return Series(gamma, range(order + 1), lambda m: Decimal(2) ** m, damped=True)


def rbf_error_bound(vectors: Floats, gamma: float, order: int) -> float:
    """The most by which `rbf_series` can miss the kernel on these rows, round-off included.

    The terms that were cut are a kernel too, so they are largest at x = y. There they add up to
    the chance that a Poisson variable with mean 2γ‖x‖² exceeds `order`.
    """
    with np.errstate(over="ignore"):
        mean = 2 * np.square(math.sqrt(gamma) * vectors).sum(axis=1).max()
    return float(gammainc(order + 1, mean)) + _ROUNDOFF


def require_buildable(series: Series, rows: int, width: int) -> int:
    """The map's dimension, unless it is past a limit."""
    dimension = series.dimension(width)
    remedy = "Use fewer columns, or a lower `degree` or `order`"
    if dimension > 10**_MOST_DIGITS_SHOWN:
        raise LimitExceeded(
            "over_limit",
            f"A feature map of dimension {Decimal(dimension):.3e} is far past "
            f"MERCER_MAX_MAP_TERMS. {remedy}.",
        )
    subject = f"A feature map of dimension {dimension}"
    require_within("max_map_terms", dimension, subject, remedy)
    require_within("max_matrix_cells", rows * dimension, subject, f"{remedy}, or fewer rows")
    return dimension


def expand(
    series: Series, vectors: Floats, names: Sequence[str] | None = None
) -> tuple[Floats, list[str]]:
    """The features of each row, and a name for each, by degree and then by variable."""
    rows, width = vectors.shape
    symbols = names or [f"x{index + 1}".translate(_SUBSCRIPTS) for index in range(width)]
    separator = "·" if names else ""
    damping = f"exp(−{series.gamma:.6g}‖x‖²)" if series.damped else ""

    @cache
    def weigh(*powers: int) -> tuple[float, str]:
        degree = sum(powers)
        square = series.coefficient(degree) / math.prod(map(math.factorial, powers))
        return float(square.sqrt()), _root_text(square * Decimal(series.gamma) ** degree)

    features = np.empty((rows, series.dimension(width)))
    terms: list[str] = []
    with np.errstate(over="ignore", invalid="ignore"):
        for monomials, values in _levels(series, math.sqrt(series.gamma) * vectors):
            weights = [weigh(*sorted(power for _, power in each)) for each in monomials]
            features[:, len(terms) : len(terms) + len(monomials)] = values * [w for w, _ in weights]
            for monomial, (_, weight) in zip(monomials, weights, strict=True):
                product = separator.join(symbols[v] + _power_text(p) for v, p in monomial)
                terms.append("·".join(filter(None, [weight, product, damping])) or "1")
    if not np.isfinite(features).all():
        raise InvalidInput(
            "kernel_overflow",
            "The feature map's values are too large for a float. Lower `gamma` or `degree`, "
            "or scale `X`.",
        )
    return features, terms


def _levels(series: Series, scaled: Floats) -> Iterator[tuple[list[Monomial], Floats]]:
    """The monomials of each degree and their values. Each is one of the last times a variable."""
    rows, width = scaled.shape
    monomials: list[Monomial] = [()]
    values = np.ones((rows, 1))
    if series.damped:
        values = np.exp(-np.square(scaled).sum(axis=1, keepdims=True))
    for degree in range(series.degrees.stop):
        if degree:
            steps = [
                (parent, variable)
                for parent, monomial in enumerate(monomials)
                for variable in range(monomial[-1][0] if monomial else 0, width)
            ]
            parents, variables = np.array(steps).T
            values = values[:, parents] * scaled[:, variables]
            monomials = [_times(monomials[parent], variable) for parent, variable in steps]
        if degree in series.degrees:
            yield monomials, values


def _times(monomial: Monomial, variable: int) -> Monomial:
    if monomial and monomial[-1][0] == variable:
        return (*monomial[:-1], (variable, monomial[-1][1] + 1))
    return (*monomial, (variable, 1))


def _power_text(power: int) -> str:
    return "" if power == 1 else str(power).translate(_SUPERSCRIPTS)


def _root_text(square: Decimal) -> str:
    """A weight as it would be written by hand: nothing for 1, then 2, √2 or 0.123457."""
    exact = float(square)
    root = f"{math.sqrt(exact):.6g}"
    if not math.isclose(float(root) ** 2, exact) and math.isclose(float(f"{exact:.4g}"), exact):
        return f"√{exact:.4g}"
    return "" if root == "1" else root
