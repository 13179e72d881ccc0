"""Whether a matrix is positive semidefinite (PSD), with a proof when it is not, and its repair.

Everything but the test of symmetry looks at the symmetric part (K + Kᵀ)/2, which has the same zᵀKz.
"""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.linalg import cho_solve, eigh, eigvalsh, lapack, norm

from mercer.arrays import Floats
from mercer.errors import InvalidInput
from mercer.threads import serial_blas, spread

Repair: TypeAlias = Literal["clip", "shift", "flip"]

_TILE = 128
_FEWEST_ROWS_FOR_THREADS = 400
_LARGEST_NORM = 1e307
_SAMPLED_CELLS = 500
_MOST_TYPED_DIGITS = 12


@dataclass(frozen=True)
class Asymmetry:
    """The cell that differs most from its mirror image. Rows and columns count from 0."""

    row: int
    column: int
    difference: float


@dataclass(frozen=True)
class Verdict:
    """What refutes that a matrix is PSD, if anything: an asymmetry, or a unit z with zᵀKz < 0."""

    asymmetry: Asymmetry | None = None
    witness: Floats | None = None
    witness_value: float | None = None
    eigenvalues: Floats | None = None

    @property
    def is_psd(self) -> bool:
        return self.asymmetry is None and self.witness is None


def roundoff_tolerance(matrix: Floats) -> float:
    """((4 + √n) ε + n ε₆₄) ‖K‖: the error of cells made at precision ε, and that of the check."""
    magnitude = _frobenius_norm(matrix)
    if magnitude > _LARGEST_NORM:
        raise InvalidInput(
            "kernel_overflow",
            f"The matrix's norm is over {_LARGEST_NORM:g}, too large to work with. "
            "Divide it by a constant, which does not change the verdict.",
        )
    if magnitude == 0:
        return 0.0
    size, own = len(matrix), np.finfo(matrix.dtype)
    cell_error = max(float(own.eps) * magnitude, float(own.smallest_subnormal))
    return (4 + math.sqrt(size)) * cell_error + size * math.ulp(1) * magnitude


def _frobenius_norm(matrix: Floats) -> float:
    """By one dot product, unless the squares are too near the ends of the float type's range."""
    cells, own = matrix.ravel("K"), np.finfo(matrix.dtype)
    with serial_blas(), np.errstate(over="ignore"):
        squares = float(cells @ cells)
    if math.sqrt(own.tiny) < squares < math.inf:
        return math.sqrt(squares)
    return float(norm(cells.astype(np.float64, copy=False), check_finite=False))


def judge(matrix: Floats, tolerance: float, *, spectrum: bool = False) -> Verdict:
    """Whether `matrix` is symmetric, with no eigenvalue under −`tolerance`."""
    with serial_blas() if len(matrix) < _FEWEST_ROWS_FOR_THREADS else nullcontext():
        return _judge(matrix, tolerance, spectrum)


def _judge(matrix: Floats, tolerance: float, spectrum: bool) -> Verdict:
    lower, worst = _symmetric_part(matrix)
    asymmetry = worst if worst.difference > tolerance else None
    if not spectrum:
        if asymmetry is not None:
            return Verdict(asymmetry)
        if not matrix[0].any() and not matrix.any():
            return Verdict()
        if (verdict := _by_cholesky(matrix, lower, tolerance)) is not None:
            return verdict
        lower, _ = _symmetric_part(matrix)
    eigenvalues = np.linalg.eigvalsh(lower)
    if asymmetry is None and eigenvalues[0] < -tolerance:
        least = eigh(lower, subset_by_index=(0, 0), overwrite_a=True, check_finite=False)[1][:, 0]
        least *= np.sign(least[np.abs(least).argmax()])  # LAPACK builds differ in the sign.
        if (value := _quadratic_form(matrix, least)) < 0:
            return Verdict(None, least, value, eigenvalues)
    return Verdict(asymmetry, eigenvalues=eigenvalues)


def _by_cholesky(matrix: Floats, lower: Floats, tolerance: float) -> Verdict | None:
    """The verdict from factoring K + tolerance·I in place, or None if round-off leaves it open.

    If pivot p fails, z = (−A⁻¹a, 1, 0, …) has zᵀKz ≤ −tolerance·‖z‖², where A is the block that
    was factored before it and a is the start of row p.
    """
    lower[np.diag_indices(len(lower))] += tolerance
    factor, failure = lapack.dpotrf(lower, lower=True, clean=False, overwrite_a=True)
    if not failure:
        return Verdict() if np.isfinite(factor.diagonal()).all() else None
    pivot = failure - 1
    witness = np.zeros(len(matrix))
    witness[pivot] = 1
    if pivot:
        row = (matrix[pivot, :pivot].astype(np.float64) + matrix[:pivot, pivot]) / 2
        witness[:pivot] = -cho_solve((factor[:pivot, :pivot], True), row, check_finite=False)
    if not np.isfinite(witness).all():
        return None
    witness /= norm(witness)
    value = _quadratic_form(matrix[:failure, :failure], witness[:failure])
    return Verdict(None, witness, value) if value < -tolerance / 2 else None


def _quadratic_form(matrix: Floats, vector: Floats) -> float:
    with serial_blas():
        return float(vector @ (matrix @ vector))


def _symmetric_part(matrix: Floats) -> tuple[Floats, Asymmetry]:
    """The lower triangle of (K + Kᵀ)/2 as LAPACK wants it, and K's worst pair, in one pass."""
    size = len(matrix)
    upper = np.zeros((size, size))

    def fill_strip(top: int) -> Asymmetry:
        rows, worst = slice(top, top + _TILE), Asymmetry(0, 0, 0.0)
        for left in range(top, size, 4 * _TILE):
            columns = slice(left, left + 4 * _TILE)
            mean = upper[rows, columns]
            mean[:] = matrix[rows, columns]
            gaps = np.array(matrix[columns, rows].T, np.float64, order="C")
            gaps -= mean
            difference = float(max(gaps.max(), -gaps.min()))
            if difference > worst.difference:
                row, column = divmod(int(np.abs(gaps).argmax()), gaps.shape[1])
                worst = Asymmetry(top + row, left + column, difference)
            if difference:
                gaps *= 0.5
                mean += gaps
        return worst

    strips = spread(fill_strip, range(0, size, _TILE))
    return upper.T, max(strips, key=lambda worst: worst.difference)


def typing_tolerance(matrix: Floats) -> float:
    """How far rounding to the few digits that the cells show could have moved an eigenvalue.

    Whole numbers are taken as exact, so this is 0 for them, as it is for cells of full precision.
    """
    cells = matrix.flat[:: max(1, matrix.size // _SAMPLED_CELLS) | 1]
    written = [np.format_float_scientific(cell).split("e") for cell in np.abs(cells) if cell % 1]
    digits = max((len(mantissa) - 1 for mantissa, _ in written), default=0)
    if not 0 < digits <= _MOST_TYPED_DIGITS:
        return 0.0
    # A power of ten may have been rounded up from the decade below it.
    last_place = max(int(power) - (mantissa == "1.") for mantissa, power in written) + 1 - digits
    return float(f"{5 * len(matrix)}e{last_place - 1}")


def repaired(matrix: Floats, method: Repair) -> tuple[Floats, float]:
    """A PSD matrix made from `matrix`, and the Frobenius distance between them.

    `clip` sets negative eigenvalues to 0, `flip` changes their sign, and `shift` raises them all.
    """
    result = np.add(matrix, matrix.T, dtype=np.float64, order="C")
    result /= 2
    tolerance = roundoff_tolerance(result)
    if not judge(result, tolerance).is_psd:
        if method == "shift":
            least = eigvalsh(result, subset_by_index=(0, 0), check_finite=False)[0]
            result[np.diag_indices(len(result))] += tolerance - least
        else:
            values, root = eigh(result, driver="evd", check_finite=False)
            root *= np.sqrt(np.abs(values) if method == "flip" else np.maximum(values, 0))
            result = root @ root.T
    return result, _frobenius_norm(result - matrix)
