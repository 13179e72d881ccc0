"""The bytes of a body, and JSON from them."""

import codecs
import io
import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import orjson
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from mercer.errors import UnreadableInput, UnsupportedFormat
from mercer.limits import limits, require_within
from mercer.tables.formats.unpacking import gunzip

Result = TypeVar("Result")

SMALL_BYTES = 16_384
"""A body up to this size is decoded sooner than it could be handed to a thread and back."""

_SIZE = "mercer.body_size"
_BYTES_PER_VALUE = 56
_BYTES_PER_CONTAINER = 120


async def decode_body(request: Request, decode: Callable[..., Result], *arguments: Any) -> Result:
    """`decode(body, *arguments)`: right here if the body is small, or else off the event loop."""
    content = await read_bytes(request)
    request.scope[_SIZE] = len(content)
    if len(content) <= SMALL_BYTES:
        return decode(content, *arguments)
    return await run_in_threadpool(decode, content, *arguments)


def is_small(request: Request) -> bool:
    """Whether `decode_body` has found the body small."""
    return bool(request.scope.get(_SIZE, math.inf) <= SMALL_BYTES)


async def read_bytes(request: Request) -> bytes:
    """The whole body, inflated if it was sent compressed."""
    buffer = io.BytesIO()
    more = True
    while more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        buffer.write(message.get("body", b""))
        more = message.get("more_body", False)
    if encoding := header(request, b"content-encoding"):
        return await run_in_threadpool(_inflate, buffer.getvalue(), encoding.lower())
    return buffer.getvalue()


def header(request: Request, name: bytes) -> str:
    """A header, or "". `request.headers` would copy them all, and raise for one that is absent."""
    for key, value in request.scope["headers"]:
        if key == name:
            return str(value, "latin-1")
    return ""


def parse_json(content: bytes, subject: str = "The body") -> Any:
    if len(content) > SMALL_BYTES:
        _require_memory_for(content, subject)
    try:
        return orjson.loads(content.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        ahead = error.doc[error.pos : error.pos + 10].lstrip("-")
        remedy = (
            "Numbers must be finite: send null for a missing value"
            if ahead.startswith(("NaN", "Infinity")) or "infinity" in error.msg
            else "Send well-formed JSON in UTF-8"
        )
        raise UnreadableInput(
            "invalid_json",
            f"{subject} is not JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            f"{remedy}.",
        ) from None


def _require_memory_for(content: bytes, subject: str) -> None:
    """Python's objects take up to sixty times the size of their text."""
    if len(content) * _BYTES_PER_CONTAINER > limits().max_memory_bytes:
        containers = content.count(b"[") + content.count(b"{")
        needed = _BYTES_PER_VALUE * content.count(b",") + _BYTES_PER_CONTAINER * containers
        require_within(
            "max_memory_bytes",
            needed + 2 * len(content),
            f"{subject}, once parsed,",
            "Send the rows as a file",
        )


def _inflate(content: bytes, encoding: str) -> bytes:
    match encoding:
        case "identity":
            return content
        case "gzip":
            return gunzip(content)
        case "deflate":
            return _decompress(content)
    raise UnsupportedFormat(
        "unsupported_encoding", "`Content-Encoding` must be gzip or deflate, or left out."
    )


def _decompress(content: bytes) -> bytes:
    """The stream states no size, so it is inflated only until it passes the limit."""
    inflater = zlib.decompressobj()
    with suppress(zlib.error):
        inflated = inflater.decompress(content, limits().max_body_bytes + 1)
        require_within("max_body_bytes", len(inflated), "The start of the body")
        if inflater.eof and not inflater.unused_data:
            return inflated
    raise UnreadableInput(
        "invalid_encoding", "The body is not one whole deflate stream. Compress it again."
    )
