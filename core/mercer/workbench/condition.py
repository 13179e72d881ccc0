"""Mercer's condition: a kernel is an inner product exactly when all its matrices are PSD."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from mercer.arrays import Floats
from mercer.errors import InvalidInput, Notice
from mercer.gram import psd
from mercer.gram.matrix import full_matrix
from mercer.kernels import Kernel, Precomputed
from mercer.limits import require_within
from mercer.model import Model
from mercer.tables import Table, as_matrix, as_table
from mercer.workbench.matrices import KernelLike, bind, kernel_of

Standing: TypeAlias = Literal["valid", "invalid", "unrefuted"]

_MOST_ROWS_WITH_SPECTRUM = 1_000


@dataclass(frozen=True)
class PsdReport:
    """The verdict on a Gram matrix, with its evidence. Eigenvalues are in ascending order."""

    is_psd: bool
    is_symmetric: bool
    tolerance: float
    mercer: Standing
    asymmetry: psd.Asymmetry | None
    witness: Floats | None
    witness_value: float | None
    min_eigenvalue: float | None
    max_eigenvalue: float | None
    rank: int | None
    eigenvalues: Floats | None
    repaired: Floats | None
    repair_distance: float | None
    kernel: Kernel | None
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class _Subject:
    """The matrix to judge. One that was computed here has a `roundoff` to allow for."""

    matrix: Floats
    notices: tuple[Notice, ...]
    kernel: Kernel | None = None
    roundoff: float | None = None


def check_psd(
    gram: object = None,
    *,
    kernel: KernelLike | Model | None = None,
    X: object = None,
    tolerance: float | None = None,
    spectrum: bool = False,
    repair: psd.Repair | None = None,
) -> PsdReport:
    """Test the matrix `gram`, or the matrix of a kernel or a model's kernel on `X`."""
    _check_options(tolerance, repair)
    subject = _subject(gram, kernel, X, spectrum or repair is not None)
    matrix = subject.matrix
    roundoff = max(psd.roundoff_tolerance(matrix), subject.roundoff or 0.0)
    tolerance = roundoff if tolerance is None else float(tolerance)
    spectrum = spectrum or len(matrix) <= _MOST_ROWS_WITH_SPECTRUM
    verdict = psd.judge(matrix, tolerance, spectrum=spectrum)
    values = verdict.eigenvalues if spectrum else None
    repaired, distance = (None, None) if repair is None else psd.repaired(matrix, repair)
    doubts = () if verdict.is_psd else _doubts(subject, tolerance, roundoff)
    return PsdReport(
        is_psd=verdict.is_psd,
        is_symmetric=verdict.asymmetry is None,
        tolerance=tolerance,
        mercer=_standing(subject.kernel, verdict.is_psd),
        asymmetry=verdict.asymmetry,
        witness=verdict.witness,
        witness_value=verdict.witness_value,
        min_eigenvalue=None if values is None else float(values[0]),
        max_eigenvalue=None if values is None else float(values[-1]),
        rank=None if values is None else int(np.count_nonzero(np.abs(values) > tolerance)),
        eigenvalues=values,
        repaired=repaired,
        repair_distance=distance,
        kernel=subject.kernel,
        warnings=subject.notices + doubts,
    )


def _check_options(tolerance: float | None, repair: str | None) -> None:
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise InvalidInput("invalid_option", "`tolerance` must be a finite number, 0 or more.")
    if repair is not None and repair not in get_args(psd.Repair):
        raise InvalidInput("invalid_option", "`repair` must be 'clip', 'shift' or 'flip'.")


def _subject(gram: object, source: KernelLike | Model | None, X: object, eigen: bool) -> _Subject:
    if gram is not None and source is None and X is None:
        return _given(as_table(gram, "gram", flat="row"), "gram", None, eigen)
    if gram is not None or source is None or X is None:
        raise InvalidInput(
            "invalid_option", "Send either `gram` alone, or `X` with one of `kernel` and `model`."
        )
    table = as_table(X, "X", flat="row")
    if isinstance(kernel := kernel_of(source), Precomputed):
        return _given(table, "X", kernel, eigen)
    _require_affordable(len(table), eigen)
    bound = bind(source, table)
    values = bound.gram(len(bound.rows))
    matrix = full_matrix(values)
    roundoff = float(values.roundoff().sum()) if kernel.is_mercer else 0.0
    return _Subject(matrix, bound.notices, bound.kernel, roundoff)


def _given(table: Table, field: str, kernel: Kernel | None, eigen: bool) -> _Subject:
    if len(table) != table.width:
        raise InvalidInput(
            "not_square",
            f"`{field}` is {len(table)} × {table.width}, and a Gram matrix is square. Send one row "
            "and one column for each point, with no labels, or send `kernel` and the rows as `X`.",
        )
    _require_affordable(len(table), eigen)
    return _Subject(as_matrix(table, field), tuple(table.notices), kernel)


def _require_affordable(size: int, eigen: bool) -> None:
    subject = f"Checking a matrix of {size:,} rows"
    remedy = "Leave out `spectrum` and `repair`" if eigen else "Send fewer rows"
    work, copies = (3 * size**3, 6) if eigen else (size**3 // 6, 2)
    require_within("max_matrix_cells", size**2, subject, "Send fewer rows")
    require_within("max_matrix_work", work, subject, remedy)
    require_within("max_memory_bytes", copies * 8 * size**2, subject, remedy)


def _standing(kernel: Kernel | None, is_psd: bool) -> Standing:
    if kernel is not None and kernel.is_mercer:
        return "valid"
    return "unrefuted" if is_psd else "invalid"


def _doubts(subject: _Subject, tolerance: float, roundoff: float) -> tuple[Notice, ...]:
    """A warning if rounding is enough to explain why the matrix failed."""
    typed = psd.typing_tolerance(subject.matrix) if subject.roundoff is None else 0.0
    causes = [
        ("roundoff", "Floating-point round-off", roundoff),
        ("few_digits", "Rounding the cells to the few digits that they show", typed),
    ]
    for code, cause, enough in causes:
        if enough > tolerance and psd.judge(subject.matrix, enough).is_psd:
            message = f"{cause} could explain this. The matrix passes with `tolerance` {enough}."
            return (Notice(code=code, message=message),)
    return ()
