"""Logs as JSON lines on standard error. They hold no keys and none of the users' rows."""

import logging
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
_RECORD_FIELDS = frozenset(vars(logging.makeLogRecord({}))) | {"color_message", "message"}


def configure(level: str) -> None:
    """Send Mercer's and uvicorn's records at `level`, and other libraries' errors, to the log."""
    logging.basicConfig(handlers=[_JsonLines()], level=logging.ERROR, force=True)
    logging.captureWarnings(True)
    for name in ("mercer_service", "uvicorn", "py.warnings"):
        logging.getLogger(name).setLevel(level.upper())


def write(entries: Iterable[dict[str, Any]]) -> None:
    """Write a line for each of `entries` in one call, at a tenth of the cost of `logging`."""
    now = {"time": datetime.now(UTC)}
    lines = [orjson.dumps(now | entry, default=str, option=_LINE) for entry in entries]
    # A full disk or a closed pipe is no reason to fail a request.
    with suppress(OSError):
        sys.stderr.buffer.write(b"".join(lines))
        sys.stderr.buffer.flush()


class _JsonLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {name: value for name, value in vars(record).items() if name not in _RECORD_FIELDS}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote a row, so only its type and its place are kept.
            fields["exception"] = type(error).__qualname__
            fields["traceback"] = [
                f"{frame.filename}:{frame.lineno} in {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        if (current := request_id.get()) is not None:
            fields["request_id"] = current
        write([{"level": record.levelname.lower(), "message": record.getMessage(), **fields}])
