"""Rows as a kernel sees them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array, issparse

from mercer.arrays import Array, Indices, Matrix, PlainData
from mercer.errors import InvalidInput


@dataclass(frozen=True)
class Rows:
    """Finite float64 `vectors`, dense or CSR, and free `texts` as object arrays by column.

    `spans` says which coordinates each named column became. Rows of text alone have no coordinates.
    """

    vectors: Matrix
    texts: Mapping[str, Array] = field(default_factory=dict)
    spans: Mapping[str, range] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.vectors.shape[0])

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    def take(self, indices: Indices | slice) -> Rows:
        """The rows at `indices`."""
        texts = {name: column[indices] for name, column in self.texts.items()}
        return Rows(self.vectors[indices], texts, self.spans)

    def select(self, columns: Sequence[str]) -> Rows:
        """These rows with only the named columns."""
        coordinates: list[int] = []
        spans, texts = {}, {}
        for name in columns:
            if name in self.texts:
                texts[name] = self.texts[name]
            elif name in self.spans:
                spans[name] = range(len(coordinates), len(coordinates) + len(self.spans[name]))
                coordinates.extend(self.spans[name])
            else:
                known = ", ".join(map(repr, [*self.spans, *self.texts][:20])) or "none"
                raise InvalidInput(
                    "unknown_column",
                    f"The kernel's `columns` names {name!r}, which is not a feature. "
                    f"The named features are: {known}.",
                )
        return Rows(self.vectors[:, np.array(coordinates, dtype=np.intp)], texts, spans)

    def to_data(self) -> PlainData:
        return {
            "vectors": matrix_to_data(self.vectors),
            "texts": {name: column.tolist() for name, column in self.texts.items()},
            "spans": {name: [span.start, span.stop] for name, span in self.spans.items()},
        }

    @classmethod
    def from_data(cls, data: PlainData) -> Rows:
        return cls(
            matrix_from_data(data["vectors"]),
            {name: np.array(column, dtype=object) for name, column in data["texts"].items()},
            {name: range(*span) for name, span in data["spans"].items()},
        )


def matrix_to_data(matrix: Matrix) -> PlainData:
    if not issparse(matrix):
        return {"dense": matrix}
    sparse = csr_array(matrix)
    return {"csr": [sparse.data, sparse.indices, sparse.indptr], "shape": list(sparse.shape)}


def matrix_from_data(data: PlainData) -> Matrix:
    if "dense" in data:
        return data["dense"]
    return csr_array(tuple(data["csr"]), shape=tuple(data["shape"]))
