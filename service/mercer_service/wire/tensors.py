"""Tensors of the Open Inference Protocol, as JSON or in its binary extension."""

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, SkipValidation

from mercer.arrays import Array
from mercer.errors import InvalidInput, UnreadableInput
from mercer.limits import require_within

Datatype: TypeAlias = Literal[
    "BOOL", "BYTES", "FP16", "FP32", "FP64",
    "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64",
]  # fmt: skip

_LENGTH = struct.Struct("<I")
_DATATYPES: dict[str, Datatype] = {"b": "BOOL", "i": "INT64", "f": "FP64"}


class TensorParameters(BaseModel):
    binary_data_size: NonNegativeInt | None = Field(
        None, description="In place of `data`: how many bytes it has after the JSON."
    )


class Tensor(BaseModel):
    name: str
    shape: list[NonNegativeInt] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: TensorParameters | None = None
    data: Annotated[list[Any] | None, SkipValidation] = Field(
        None, description="The cells row by row, flat or nested."
    )

    @property
    def binary_size(self) -> int | None:
        return self.parameters.binary_data_size if self.parameters else None


def decode_tensors(tensors: Sequence[Tensor], binary: memoryview) -> dict[str, Array]:
    """The arrays by name. `binary` holds the bytes of those that have no `data`, in order."""
    if sum(tensor.binary_size or 0 for tensor in tensors) != len(binary):
        raise UnreadableInput(
            "invalid_tensor",
            f"{len(binary):,} bytes follow the JSON, which is not the sum of `binary_data_size`.",
        )
    arrays = {}
    for tensor in tensors:
        if tensor.name in arrays:
            raise _fault(tensor, "is sent twice. Send it once")
        require_within("max_rows", tensor.shape[0], f"The input {tensor.name!r}")
        size = tensor.binary_size
        cells = _from_json(tensor) if size is None else _from_bytes(tensor, binary[:size])
        binary = binary[size or 0 :]
        if not cells.size or cells.shape not in [tuple(tensor.shape), (math.prod(tensor.shape),)]:
            raise _fault(tensor, f"has {cells.size:,} cells, which do not fill {tensor.shape}")
        arrays[tensor.name] = cells.reshape(tensor.shape)
    return arrays


def datatype_of(array: Array) -> Datatype:
    return _DATATYPES.get(array.dtype.kind, "BYTES")


def encode_tensor(name: str, array: Array, binary: bool) -> tuple[dict[str, Any], bytes]:
    """A tensor's JSON, and the bytes that go after the JSON."""
    datatype = datatype_of(array)
    fields: dict[str, Any] = {"name": name, "shape": array.shape, "datatype": datatype}
    if datatype == "BYTES":
        texts = [str(cell) for cell in array.ravel().tolist()]
        if not binary:
            return fields | {"data": texts}, b""
        content = b"".join(_LENGTH.pack(len(cell)) + cell for cell in map(str.encode, texts))
    elif binary:
        content = array.astype(_dtype(datatype), copy=False).tobytes()
    else:
        return fields | {"data": array.ravel()}, b""
    return fields | {"parameters": {"binary_data_size": len(content)}}, content


def _dtype(datatype: Datatype) -> np.dtype[Any]:
    return np.dtype(datatype.lower().replace("fp", "float")).newbyteorder("<")


def _from_json(tensor: Tensor) -> Array:
    """The cells as they are. Like any JSON rows, they are checked when they become a table."""
    if not isinstance(tensor.data, list):
        raise _fault(tensor, "needs a list in `data`, or `binary_data_size` in its `parameters`")
    if tensor.datatype != "BYTES":
        with suppress(ValueError):
            if (numbers := np.array(tensor.data)).dtype.kind in "biuf":
                return numbers
    cells = np.array(tensor.data, dtype=object)
    if any(isinstance(cell, list | dict) for cell in cells.ravel()):
        raise _fault(tensor, "has ragged or nested cells. Send `data` as one flat list")
    return cells


def _from_bytes(tensor: Tensor, content: memoryview) -> Array:
    try:
        if tensor.datatype == "BYTES":
            return np.array(list(_strings(content)), dtype=object)
        return np.frombuffer(content, _dtype(tensor.datatype))
    except (ValueError, struct.error):
        raise _fault(tensor, f"has bytes that are not whole {tensor.datatype} cells") from None


def _strings(content: memoryview) -> Iterator[str]:
    """UTF-8 strings, each after its length."""
    start = 0
    while start < len(content):
        (length,) = _LENGTH.unpack_from(content, start)
        (cell,) = struct.unpack_from(f"{length}s", content, start + _LENGTH.size)
        yield cell.decode()
        start += _LENGTH.size + length


def _fault(tensor: Tensor, complaint: str) -> InvalidInput:
    return InvalidInput("invalid_tensor", f"The input {tensor.name!r} {complaint}.")
