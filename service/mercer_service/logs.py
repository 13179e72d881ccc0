"""Logs as JSON lines on standard error. They hold no keys and none of the users' rows."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_RECORD_FIELDS = frozenset(vars(logging.makeLogRecord({}))) | {"color_message", "message"}


def configure(level: str) -> None:
    """Send Mercer's and uvicorn's records at `level`, and other libraries' errors, to the log."""
    logging.basicConfig(handlers=[_JsonLines()], level=logging.ERROR, force=True)
    for name in ("mercer_service", "uvicorn"):
        logging.getLogger(name).setLevel(level.upper())


def write(level: str, message: str, fields: dict[str, Any]) -> None:
    """Write one line, at a fifth of the cost of a `logging` record."""
    entry = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    if (current := request_id.get()) is not None:
        entry["request_id"] = current
    line = orjson.dumps(entry, default=str, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)
    # A full disk or a closed pipe is no reason to fail a request.
    with suppress(OSError):
        sys.stderr.buffer.write(line)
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
        write(record.levelname.lower(), record.getMessage(), fields)
