"""The matrix of a kernel on rows as a user sends them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mercer.arrays import Floats
from mercer.errors import InvalidInput, Notice
from mercer.gram.base import Gram
from mercer.gram.matrix import full_matrix
from mercer.kernels import Kernel, Precomputed, parse_kernel, text_columns, unread_notices
from mercer.limits import require_within
from mercer.model import Model
from mercer.rows import Rows
from mercer.tables import Encoder, Table, as_table

KernelLike: TypeAlias = Kernel | str | Mapping[str, Any]


@dataclass(frozen=True)
class KernelMatrix:
    """k(x, y), with a row for each x and a column for each y."""

    matrix: Floats
    shape: tuple[int, int]
    kernel: Kernel
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class Binding:
    """A resolved kernel, and a table as it sees it."""

    kernel: Kernel
    encoder: Encoder
    rows: Rows
    notices: tuple[Notice, ...]

    def gram(self, columns: int) -> Gram[Any]:
        """The kernel on these rows, unless that many columns of its matrix are past a limit."""
        cells, subject = len(self.rows) * columns, "The kernel matrix"
        require_within("max_matrix_cells", cells, subject, "Send fewer rows")
        require_within("max_memory_bytes", 8 * cells, subject, "Send fewer rows")
        gram = self.kernel.gram(self.rows)
        work = cells * int(gram.cost or self.rows.vectors.size / len(self.rows))
        require_within("max_matrix_work", work, subject, "Send fewer rows")
        return gram


def kernel_of(source: KernelLike | Model) -> Kernel:
    return source.kernel if isinstance(source, Model) else parse_kernel(source)


def bind(source: KernelLike | Model, table: Table) -> Binding:
    """A model preprocesses the table. A kernel sees it as it is, and is resolved on it."""
    kernel = kernel_of(source)
    if isinstance(kernel, Precomputed):
        raise InvalidInput(
            "invalid_kernel",
            "With the precomputed kernel `X` is the kernel matrix already, so there is nothing "
            "to compute. Choose another `kernel`.",
        )
    if isinstance(source, Model):
        rows, notices = source.encoder.encode(table)
        return Binding(kernel, source.encoder, rows, tuple(notices))
    encoder = _verbatim_encoder(kernel, table)
    rows, notices = encoder.encode(table)
    notices += [*encoder.notices, *unread_notices(kernel, rows)]
    return Binding(kernel.resolve(rows), encoder, rows, tuple(notices))


def _verbatim_encoder(kernel: Kernel, table: Table) -> Encoder:
    """For a kernel that reads no numbers, words that could pass for categories are text too."""
    encoder = Encoder.verbatim(table, text=text_columns(kernel) or kernel.reads_text)
    words = {one.name: one.kind for one in encoder.features if one.kind in ("text", "category")}
    if kernel.reads_vectors or "category" not in words.values():
        return encoder
    return Encoder.verbatim(table, text=list(words))


def kernel_matrix(source: KernelLike | Model, X: object, Y: object = None) -> KernelMatrix:
    """The float64 matrix of a kernel, or of a model's kernel, between `X` and `Y` or itself."""
    bound = bind(source, as_table(X, "X", flat="row"))
    if Y is None:
        matrix, notices = full_matrix(bound.gram(len(bound.rows))), bound.notices
    else:
        others, more = bound.encoder.encode(as_table(Y, "Y", flat="row"), "Y")
        matrix = _cross_matrix(bound.gram(len(others)), others)
        notices = tuple(dict.fromkeys([*bound.notices, *more]))
    return KernelMatrix(matrix, (matrix.shape[0], matrix.shape[1]), bound.kernel, notices)


def _cross_matrix(gram: Gram[Any], others: Rows) -> Floats:
    try:
        return np.ascontiguousarray(full_matrix(gram, others).T)
    except InvalidInput:
        try:
            gram.prepare(others)  # All at once, so that a faulty row is counted from the start.
        except InvalidInput as fault:
            raise InvalidInput(fault.code, f"In `Y`: {fault}") from None
        raise
