"""Bounds the bytes of each request's body, and of all that are in progress."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mercer.limits import limits, require_within
from mercer_service.errors import Unavailable
from mercer_service.wire.bodies import SMALL_BYTES


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._held = 0
        self._negligible = min(SMALL_BYTES, limits().max_body_bytes)
        # Decoding a body takes several times its size.
        self._budget = limits().max_memory_bytes // 4

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        declared = int(headers.get(b"content-length", 0))
        if declared <= self._negligible and b"transfer-encoding" not in headers:
            return await self._app(scope, receive, send)
        _require_fit(declared)
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            size = len(message.get("body", b""))
            received += size
            self._held += size
            _require_fit(received)
            if size and received > SMALL_BYTES and self._held > max(self._budget, received):
                raise Unavailable(
                    "server_busy",
                    "The uploads in progress fill their share of MERCER_MAX_MEMORY_BYTES. "
                    "Try again shortly.",
                )
            return message

        try:
            await self._app(scope, receive_counted, send)
        finally:
            self._held -= received


def _require_fit(size: int) -> None:
    require_within("max_body_bytes", size, "The body", "Send fewer rows, use Parquet or .npy")
