"""Kernels that are learnt from how all the rows lie, whether or not they have labels."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator
from scipy.sparse import issparse

from mercer.arrays import Floats, PlainData, Precision
from mercer.errors import InvalidInput
from mercer.gram import graphs
from mercer.gram.base import Gram
from mercer.gram.composite import SumGram
from mercer.gram.linear import LinearGram
from mercer.gram.matrix import full_matrix
from mercer.kernels.base import Kernel
from mercer.kernels.vector import Rbf
from mercer.limits import require_within
from mercer.rows import Rows

if TYPE_CHECKING:
    from mercer.kernels.union import Base

STORED = "stored"
"""The validation context under which a kernel may bring what it has learnt."""

_COMPONENTS_WITHOUT_CLASSES = 10
_DEFAULT_DEGREE = 5


@dataclass(frozen=True, eq=False)
class Graph:
    """The rows that a kernel was learnt from, and the P of its features k(x, rows) P."""

    rows: Rows
    projection: Floats


class LearntKernel(Kernel):
    """A `base` kernel that `resolve` adapts to a graph over the rows, each counted once."""

    base_gamma: ClassVar[float]
    """The default base is rbf with γ = `base_gamma` / s²."""

    base: Base | None = Field(None, description="By default rbf, as wide as the rows' spacing.")

    _graph: Graph | None = PrivateAttr(None)

    @field_validator("base")
    @classmethod
    def _plain_rbf_is_the_default(cls, base: Kernel | None) -> Kernel | None:
        return None if isinstance(base, Rbf) and base.model_fields_set <= {"type"} else base

    @model_validator(mode="wrap")
    @classmethod
    def _restore_graph(cls, data: Any, build: Callable[[Any], Self], info: ValidationInfo) -> Self:
        if info.context != STORED or "graph" not in data:
            return build(data)
        kernel = build({name: value for name, value in data.items() if name != "graph"})
        kernel._graph = Graph(Rows.from_data(data["graph"]["rows"]), data["graph"]["projection"])
        return kernel

    def to_data(self) -> PlainData:
        base, graph = self._learnt()
        stored = {"rows": graph.rows.to_data(), "projection": graph.projection}
        return super().to_data() | {"base": base.to_data(), "graph": stored}

    @property
    def parts(self) -> tuple[Kernel, ...]:
        return (self.base or Rbf(),)

    @property
    def learns_from_unlabelled(self) -> bool:
        return True

    def resolve(self, rows: Rows, weights: Floats | None = None) -> Self:
        subject = f"The graph of the {self.type} kernel"
        require_within("max_graph_rows", len(rows), subject, "Send a sample of the rows")
        if self.base is None:
            base: Kernel = Rbf(gamma=self.base_gamma / graphs.local_scale(_distances(rows)))
        else:
            base = self.base.resolve(rows)
        kernel = self.model_copy(update={"base": base, **self._defaults(rows)})
        kernel._graph = Graph(rows, kernel._learn(rows, full_matrix(base.gram(rows))))
        return kernel

    def _defaults(self, rows: Rows) -> dict[str, Any]:
        return {}

    @abstractmethod
    def _learn(self, rows: Rows, gram: Floats) -> Floats:
        """The projection, given the base kernel's matrix on the rows."""

    def _learnt(self) -> tuple[Kernel, Graph]:
        if self.base is None or self._graph is None:
            raise RuntimeError(f"The {self.type} kernel has learnt nothing yet: call `resolve`.")
        return self.base, self._graph

    def _feature_gram(self, rows: Rows, finish: Callable[[Floats], Floats]) -> Gram[Any]:
        """The dot products of the features `finish`(k(x, graph) P)."""
        base, graph = self._learnt()
        with_graph = base.gram(graph.rows)

        def features(points: Rows) -> Floats:
            return finish(full_matrix(with_graph, points) @ graph.projection)

        return LinearGram(features(rows), features)


class Cluster(LearntKernel):
    """`base` with each eigenvalue λ of its normalised graph replaced by φ(λ), at unit length.

    From Chapelle, Weston and Schölkopf, "Cluster Kernels for Semi-Supervised Learning" (2002).
    """

    base_gamma: ClassVar[float] = 1.0

    type: Literal["cluster"] = "cluster"
    transfer: Literal["linear", "step", "polynomial"] = Field(
        "step", description="φ(λ) is λ, 1, or λ to the power `degree`."
    )
    components: int | None = Field(
        None,
        ge=1,
        description="How many of the largest eigenvalues are kept. By default all, but for `step` "
        f"the number of classes, or {_COMPONENTS_WITHOUT_CLASSES} where there are none.",
    )
    degree: int | None = Field(
        None, ge=1, le=10_000, description=f"For `polynomial`. By default {_DEFAULT_DEGREE}."
    )

    @model_validator(mode="after")
    def _check_degree(self) -> Self:
        if self.degree is not None and self.transfer != "polynomial":
            raise ValueError("`degree` has no effect unless `transfer` is 'polynomial'")
        return self

    @property
    def is_mercer(self) -> bool:
        """Always, because it is a dot product of explicit features."""
        return True

    def _defaults(self, rows: Rows) -> dict[str, Any]:
        if self.transfer == "step":
            return {"components": min(self.components or _COMPONENTS_WITHOUT_CLASSES, len(rows))}
        return {"degree": self.degree or _DEFAULT_DEGREE} if self.transfer == "polynomial" else {}

    def _learn(self, rows: Rows, gram: Floats) -> Floats:
        power = {"step": 0, "linear": 1, "polynomial": self.degree or 0}[self.transfer]
        return graphs.spectral_projection(gram, lambda values: values**power, self.components)

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        return self._feature_gram(rows, _unit_length)


class Manifold(LearntKernel):
    """k(x, y) − k(x, ·) (I + M K)⁻¹ M k(·, y), where M is `strength` times a graph Laplacian.

    From Sindhwani, Niyogi and Belkin, "Beyond the Point Cloud" (2005).
    """

    base_gamma: ClassVar[float] = 0.1

    type: Literal["manifold"] = "manifold"
    neighbors: int = Field(10, ge=1, description="How many rows each row is joined to.")
    strength: float = Field(1e4, ge=0, le=1e12, description="The cost of varying along an edge.")

    def _learn(self, rows: Rows, gram: Floats) -> Floats:
        # Text has no coordinates, so it is measured in the base kernel's feature space.
        distances = graphs.squared_distances(gram.copy()) if self.reads_text else _distances(rows)
        laplacian = graphs.neighbour_laplacian(distances, self.neighbors)
        laplacian *= self.strength
        return graphs.deforming_projection(gram, laplacian)

    def gram(self, rows: Rows, precision: Precision = np.float64) -> Gram[Any]:
        """Always in float64, because the two terms nearly cancel."""
        base, _ = self._learnt()
        return SumGram([base.gram(rows), self._feature_gram(rows, np.asarray)], [1.0, -1.0])


def _distances(rows: Rows) -> Floats:
    if rows.texts and rows.width == 0:
        raise InvalidInput(
            "no_numbers",
            "The kernel's `base` compares numbers, and the rows hold only text. "
            "Set `base` to spectrum.",
        )
    vectors = rows.vectors
    centred = vectors if issparse(vectors) else vectors - np.median(vectors, axis=0)
    return graphs.squared_distances(full_matrix(LinearGram(centred)))


def _unit_length(features: Floats) -> Floats:
    """Scales by the largest first, because a far point's features underflow when squared."""
    for order in (np.inf, 2):
        norms = np.linalg.norm(features, order, axis=1, keepdims=True)
        np.divide(features, norms, out=features, where=norms > 0)
    return features
