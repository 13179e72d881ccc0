"""What comes before parsing: inflating, and counting lines."""

import gzip
import io
import zlib

import numpy as np

from mercer.errors import UnreadableInput
from mercer.limits import limits, require_within

GZIP_MAGIC = b"\x1f\x8b"

_CHUNK = 2**20
_DEFLATE_RATIO = 1032  # The most that deflate can achieve.


def unreadable(form: str, reason: object, remedy: str = "") -> UnreadableInput:
    remedy = remedy or "Save it again, or set `format` to what it is"
    return UnreadableInput(
        "unreadable_file", f"The file is not readable as {form}: {str(reason)[:200]}. {remedy}."
    )


def gunzip(content: bytes) -> bytes:
    declared = int.from_bytes(content[-4:], "little")
    if declared <= _DEFLATE_RATIO * len(content):
        require_within("max_body_bytes", declared, "The gzipped file")
    inflated = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while chunk := file.read(_CHUNK):
                inflated.write(chunk)
                require_within("max_body_bytes", inflated.tell(), "The start of the gzipped file")
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable("gzip", error, "Compress it again") from error
    return inflated.getvalue()


def require_few_lines(content: bytes, spare: int = 0, shortest: int = 1) -> None:
    """Refuse text with more lines than there may be rows, before it is parsed."""
    if len(content) <= limits().max_rows * shortest:
        return
    codes = np.frombuffer(content, np.uint8)
    lines = 0
    for start in range(0, len(codes), _CHUNK):
        chunk = codes[start : start + _CHUNK + 2]
        # A line end just after another closes an empty line, which is no row.
        lines += int(np.count_nonzero((chunk[2:] == ord("\n")) & (chunk[1:-1] != ord("\n"))))
        if lines - spare > limits().max_rows:
            whole = start + _CHUNK >= len(codes)
            require_within("max_rows", lines - spare, "The file" if whole else "The file's start")
