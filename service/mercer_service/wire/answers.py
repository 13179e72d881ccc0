"""Results as JSON or `.npy`, and which of them the client wants."""

import io
import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from mercer.arrays import Array
from mercer.errors import Notice
from mercer.kernels import Kernel
from mercer_service.wire.bodies import header

JSON = "application/json"
NPY = "application/x-npy"

_CELLS_PER_BLOCK = 2**17
_LONGEST_WARNINGS_HEADER = 3000
_WEIGHT = re.compile(r";\s*q=([01](?:\.\d*)?)")


def prefers(request: Request, media_type: str) -> bool:
    """Whether `Accept` names `media_type`, with no less weight than JSON."""
    accept = header(request, b"accept").lower()
    if media_type not in accept:
        return False
    weights = {
        choice.partition(";")[0].strip(): float(q[1]) if (q := _WEIGHT.search(choice)) else 1.0
        for choice in accept.split(",")
    }
    weight = weights.get(media_type, 0)
    return weight > 0 and weight >= weights.get(JSON, 0)


def present(result: Any) -> dict[str, Any]:
    """The fields that a result of the library has a value for."""
    names = result.__dataclass_fields__
    return {name: value for name in names if (value := getattr(result, name)) is not None}


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z)


def json_response(
    fields: Mapping[str, Any], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """Large arrays are written a block at a time, so that their text is never held whole."""
    for value in fields.values():
        if _is_large(value):
            return StreamingResponse(_json_blocks(fields), status, headers, JSON)
    return Response(to_json(fields), status, headers, JSON)


def npy_response(matrix: Array, headers: Mapping[str, str]) -> Response:
    matrix = np.ascontiguousarray(matrix)
    preamble = io.BytesIO()
    np.lib.format.write_array_header_1_0(preamble, np.lib.format.header_data_from_array_1_0(matrix))
    blocks: list[bytes | memoryview] = [
        preamble.getvalue(),
        *(block.data.cast("B") for block in _blocks(matrix)),
    ]
    length = {"Content-Length": str(sum(map(len, blocks)))}

    async def stream() -> AsyncIterator[bytes | memoryview]:
        for block in blocks:
            yield block

    return StreamingResponse(stream(), headers={**headers, **length}, media_type=NPY)


def warnings_header(warnings: Sequence[Notice]) -> dict[str, str]:
    """The `warnings` of an answer whose body has no place for them, cut to what proxies accept."""
    room = _LONGEST_WARNINGS_HEADER // max(len(warnings), 1)
    entries = [{"code": each.code, "message": each.message[:room]} for each in warnings]
    return {"Mercer-Warnings": json.dumps(entries)}


def _plain(value: object) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=isinstance(value, Kernel))
    raise TypeError


def _is_large(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.size > _CELLS_PER_BLOCK


def _blocks(array: Array) -> Iterator[Array]:
    rows = max(1, _CELLS_PER_BLOCK * len(array) // array.size)
    return (array[start : start + rows] for start in range(0, len(array), rows))


def _json_blocks(fields: Mapping[str, Any]) -> Iterator[bytes]:
    for position, (name, value) in enumerate(fields.items()):
        key = (b"," if position else b"{") + to_json(name) + b":"
        if _is_large(value):
            for number, block in enumerate(_blocks(value)):
                yield (b"," if number else key + b"[") + memoryview(to_json(block))[1:-1]
            yield b"]"
        else:
            yield key + to_json(value)
    yield b"}"
