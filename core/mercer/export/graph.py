"""ONNX graphs, written as expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from scipy.sparse import issparse

from mercer.arrays import Floats
from mercer.errors import InvalidInput

DOUBLE, INT64, STRING, BOOL = (
    TensorProto.DOUBLE,
    TensorProto.INT64,
    TensorProto.STRING,
    TensorProto.BOOL,
)
ML = "ai.onnx.ml"

_OPSETS = {"": 17, ML: 2}
_IR_VERSION = 8
_MOST_BYTES = 2_000_000_000  # A protocol buffer ends at 2 GiB.


def not_exportable(reason: str) -> InvalidInput:
    return InvalidInput("not_exportable", f"{reason}. Export the model as joblib instead.")


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. The other operand of an operator may be a number or an array."""

    graph: Graph
    name: str

    def op(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        return self.graph.op(operator, self, *operands, **attributes)

    def __add__(self, other: Any) -> Tensor:
        return self.op("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> Tensor:
        return self.op("MatMul", other)

    def take(self, indices: Any, axis: int = 1) -> Tensor:
        return self.op("Gather", np.asarray(indices, dtype=np.int64), axis=axis)

    def sum(self, axis: int, *, keep: bool = False) -> Tensor:
        return self.op("ReduceSum", [axis], keepdims=int(keep))

    def as_double(self) -> Tensor:
        return self.op("Cast", to=DOUBLE)


class Graph:
    """Collects nodes. `prefix` keeps the names that it makes up apart from those of the columns."""

    def __init__(self, prefix: str, numbers: Iterator[int] | None = None) -> None:
        self._prefix, self._numbers = prefix, numbers or count()
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self._bytes = 0

    def input(self, name: str, kind: int, shape: Sequence[int | str] | None) -> Tensor:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Tensor(self, name)

    def output(
        self, name: str, value: Tensor, kind: int, shape: Sequence[int | str] | None
    ) -> None:
        """An output whose name an input has taken gets an underscore after it."""
        while any(entry.name == name for entry in self._inputs):
            name += "_"
        self._nodes.append(helper.make_node("Identity", [value.name], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, shape))

    def op(self, operator: str, *operands: Any, **attributes: Any) -> Tensor:
        result = Tensor(self, self._name())
        names = [self.constant(operand).name for operand in operands]
        self._nodes.append(helper.make_node(operator, names, [result.name], **attributes))
        return result

    def constant(self, value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value
        array = self.dense(value)
        self._bytes += array.nbytes
        self._constants.append(numpy_helper.from_array(array, self._name()))
        return Tensor(self, self._constants[-1].name)

    def dense(self, value: Any) -> Floats:
        """`value` as an array, if the file has room for it."""
        size = self._bytes + 8 * int(np.prod(np.shape(value)))
        if size > _MOST_BYTES:
            raise not_exportable(
                f"As dense arrays this model takes at least {size / 1e9:.1f} GB, "
                "and an ONNX file holds 2 GB"
            )
        return np.asarray(value.toarray() if issparse(value) else value)

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        return parts[0] if len(parts) == 1 else self.op("Concat", *parts, axis=1)

    def fold(self, step: Callable[..., Tensor], start: Tensor, *sequences: Any) -> Tensor:
        """The last of `state = step(state, *items)`, for the items along each sequence's axis 0."""
        body = Graph(self._prefix, self._numbers)
        arguments = [body.input(self._name(), DOUBLE, None) for _ in (start, *sequences)]
        body.output(self._name(), step(*arguments), DOUBLE, None)
        return self.op(
            "Scan", start, *sequences, body=body._proto("step"), num_scan_inputs=len(sequences)
        )

    def serialise(self, metadata: Mapping[str, str]) -> bytes:
        model = helper.make_model(
            self._proto("mercer"),
            producer_name="mercer",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        )
        helper.set_model_props(model, dict(metadata))
        return bytes(model.SerializeToString())

    def _proto(self, name: str) -> Any:
        return helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)

    def _name(self) -> str:
        return f"{self._prefix}{next(self._numbers)}"
