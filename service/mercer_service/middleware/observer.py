"""Gives every request an id, an answer whatever goes wrong, a log line and a count."""

import asyncio
import logging
import os
import re
import time

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mercer.errors import LimitExceeded, MercerError, UnreadableInput
from mercer_service import logs, metrics
from mercer_service.errors import Crashed, Unavailable
from mercer_service.wire.problems import problem_response

logger = logging.getLogger(__name__)

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_LONGEST_LOGGED_PATH = 200


class Observer:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        request_id = _request_id(scope)
        token = logs.request_id.set(request_id.decode())
        status, code = 0, None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except (Exception, asyncio.CancelledError) as failure:
            if status:
                raise
            error = _as_mercer_error(failure)
            code = error.code
            await problem_response(error, scope["path"])(scope, receive, send_with_id)
        finally:
            _record(scope, status, code, time.perf_counter() - started)
            logs.request_id.reset(token)


def _request_id(scope: Scope) -> bytes:
    """The caller's own id if it is a plain one, so that logs can be joined across services."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return bytes(value)
    return os.urandom(8).hex().encode()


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
                "The server is stopping. A training that it had accepted goes on when it is back: "
                "look for it in `GET /jobs`. Send any other request again.",
            )
    logger.error("A request failed", exc_info=failure)
    return Crashed(
        "internal_error",
        f"The server failed. Its log has the cause, under request id {logs.request_id.get()}.",
    )


def _record(scope: Scope, status: int, code: str | None, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    metrics.count_request(scope["method"], route, status, seconds)
    failed = status >= 500
    if logger.isEnabledFor(logging.ERROR if failed else logging.INFO):
        fields = {
            "method": scope["method"],
            "path": scope["path"][:_LONGEST_LOGGED_PATH],
            "status": status,
            "milliseconds": round(1000 * seconds, 3),
        }
        if code is not None:
            fields["code"] = code
        logs.write("error" if failed else "info", "Request", fields)
