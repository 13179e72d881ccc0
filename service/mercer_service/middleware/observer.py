"""Gives every request an id, an answer whatever goes wrong, a log line and a count."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mercer.errors import LimitExceeded, MercerError, UnreadableInput
from mercer_service import logs, metrics
from mercer_service.errors import Crashed, Unavailable
from mercer_service.wire.problems import problem_response

logger = logging.getLogger(__name__)

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_LONGEST_LOGGED_PATH = 200


@dataclass(slots=True)
class _Outcome:
    request_id: str
    method: str
    path: str
    route: str = "other"
    status: int = 0
    code: str | None = None
    seconds: float = 0


class Observer:
    """Requests that end in one turn of the event loop are logged and counted together."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._ended: list[_Outcome] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        outcome = _Outcome(_request_id(scope), scope["method"], scope["path"])
        logs.request_id.set(outcome.request_id)

        def send_with_id(message: Message) -> Awaitable[None]:
            if not outcome.status:
                outcome.status = message["status"]
                id_header = b"x-request-id", outcome.request_id.encode()
                message["headers"] = [*message["headers"], id_header]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except (Exception, asyncio.CancelledError) as failure:
            if outcome.status:
                raise
            error = _as_mercer_error(failure)
            outcome.code = error.code
            # These lead back to the request's data in a cycle, which the collector seldom visits.
            failure.__traceback__ = failure.__context__ = failure.__cause__ = None
            await problem_response(error, scope["path"])(scope, receive, send_with_id)
        finally:
            outcome.route = getattr(scope.get("route"), "path", outcome.route)
            outcome.seconds = time.perf_counter() - started
            if not self._ended:
                asyncio.get_running_loop().call_soon(self._report)
            self._ended.append(outcome)

    def _report(self) -> None:
        ended, self._ended = self._ended, []
        for (method, route, status), alike in groupby(
            ended, attrgetter("method", "route", "status")
        ):
            metrics.count_requests(method, route, status, [each.seconds for each in alike])
        log_all = logger.isEnabledFor(logging.INFO)
        logs.write(_log_entry(each) for each in ended if log_all or each.status >= 500)


def _request_id(scope: Scope) -> str:
    """The caller's own id if it is a plain one, so that logs can be joined across services."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return str(value, "ascii")
    return random.randbytes(8).hex()


def _as_mercer_error(failure: BaseException) -> MercerError:
    match failure:
        case MercerError():
            return failure
        case ClientDisconnect():
            return UnreadableInput("incomplete_body", "The body ended early. Send it again.")
        case MemoryError():
            return LimitExceeded(
                "out_of_memory", "The request needs more memory than the server has. Send less."
            )
        case asyncio.CancelledError():
            return Unavailable(
                "shutting_down",
                "The server is stopping. Send the request again.",
            )
    logger.error("A request failed", exc_info=failure)
    return Crashed(
        "internal_error",
        f"The server failed. Its log has the cause, under request id {logs.request_id.get()}.",
    )


def _log_entry(outcome: _Outcome) -> dict[str, Any]:
    entry = {
        "level": "error" if outcome.status >= 500 else "info",
        "message": "Request",
        "method": outcome.method,
        "path": outcome.path[:_LONGEST_LOGGED_PATH],
        "status": outcome.status,
        "milliseconds": int(1e6 * outcome.seconds) / 1000,
        "request_id": outcome.request_id,
    }
    return entry if outcome.code is None else entry | {"code": outcome.code}
