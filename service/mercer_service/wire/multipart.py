"""The parts of a `multipart/form-data` body, each copied once as it arrives."""

import io
from dataclasses import dataclass

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from mercer.errors import UnreadableInput
from mercer_service.wire.bodies import header, read_bytes

_MOST_PARTS = 1000


@dataclass(frozen=True)
class Part:
    name: str
    content: bytes
    filename: str | None


async def read_parts(request: Request) -> list[Part]:
    _, options = parse_options_header(header(request, b"content-type"))
    if not (boundary := options.get(b"boundary")):
        raise _malformed("`Content-Type` names no boundary")
    collector = _Collector()
    try:
        parser = collector.parser(boundary)
        if header(request, b"content-encoding"):
            parser.write(await read_bytes(request))
        else:
            async for chunk in request.stream():
                parser.write(chunk)
    except FormParserError:
        raise _malformed("its parts do not follow its boundary") from None
    if not collector.complete:
        raise _malformed("it ends before its closing boundary")
    return collector.parts


def _malformed(reason: str) -> UnreadableInput:
    return UnreadableInput(
        "invalid_form",
        f"The body is not a multipart form: {reason}. "
        "Let your HTTP client write the form and its `Content-Type`, as `curl -F` does.",
    )


class _Collector:
    """Gathers the pieces that the parser reports."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.complete = False
        self._begin_part()

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_begin": lambda: self._headers.append((bytearray(), bytearray())),
                "on_header_field": lambda data, i, j: self._headers[-1][0].extend(data[i:j]),
                "on_header_value": lambda data, i, j: self._headers[-1][1].extend(data[i:j]),
                "on_part_data": self._add_content,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def _begin_part(self) -> None:
        self._headers: list[tuple[bytearray, bytearray]] = []
        self._content = io.BytesIO()

    def _add_content(self, data: bytes, start: int, end: int) -> None:
        self._content.write(memoryview(data)[start:end])

    def _end_part(self) -> None:
        headers = {bytes(name.lower()): bytes(value) for name, value in self._headers}
        _, options = parse_options_header(headers.get(b"content-disposition"))
        text = {key: value.decode(errors="replace") for key, value in options.items()}
        if b"name" not in text:
            raise _malformed("a part has no name")
        if len(self.parts) == _MOST_PARTS:
            raise _malformed(f"it has over {_MOST_PARTS} parts")
        self.parts.append(Part(text[b"name"], self._content.getvalue(), text.get(b"filename")))
        self._begin_part()

    def _end(self) -> None:
        self.complete = True
