"""Who gets in: holders of the key or, where there is none, programs on this machine."""

import hmac
import re
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from mercer_service.keys import is_loopback
from mercer_service.wire.problems import Forbidden, Unauthorized

Headers = dict[bytes, bytes]

_OPEN_PATHS = frozenset(
    ["/", "/docs", "/openapi.json", "/health", "/ready", "/v2/health/live", "/v2/health/ready"]
)
_PORT = re.compile(r":\d*$")


def is_open(path: str) -> bool:
    """Whether `path` is a probe or a page, which hold nobody's data and need no key."""
    return path in _OPEN_PATHS or path.startswith("/static/")


class AccessGuard:
    """A browser never sends the key by itself, so where there is one it is the only check."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app = app
        self._key = None if key is None else key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            if self._key is None:
                _require_local_host(scope, headers)
                _require_same_origin(scope, headers)
            elif not is_open(scope["path"]):
                _require_key(self._key, headers)
        await self._app(scope, receive, send)


def _require_key(key: bytes, headers: Headers) -> None:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), key):
        raise Unauthorized(
            "unauthorized",
            f"The API key is {'wrong' if given else 'missing'}. Send it as `Authorization: Bearer "
            "KEY`. It is MERCER_API_KEY or, if that is unset, a generated one that `mercer key` "
            "prints on the server (with Compose: `docker compose exec mercer mercer key`).",
        )


def _require_local_host(scope: Scope, headers: Headers) -> None:
    """Stops a web page that has pointed its own DNS name at this machine."""
    address, _ = scope["server"]
    if not _are_local(address, headers.get(b"host", b"localhost")):
        raise Forbidden(
            "foreign_host",
            "A server with no key answers only under the Host names localhost, 127.0.0.1 and "
            "[::1]. To reach it under another name, set MERCER_API_KEY.",
        )


@lru_cache(maxsize=16)
def _are_local(address: str, host: bytes) -> bool:
    name = _PORT.sub("", host.decode("latin-1")).strip("[]")
    return is_loopback(address) and is_loopback(name)


def _require_same_origin(scope: Scope, headers: Headers) -> None:
    """Stops another site's forms and scripts. Its links to the pages still work."""
    if (origin := headers.get(b"origin")) is not None:
        foreign = origin.partition(b"://")[2].lower() != headers.get(b"host", b"").lower()
    else:
        site = headers.get(b"sec-fetch-site")
        foreign = site in (b"cross-site", b"same-site") and not is_open(scope["path"])
    if foreign:
        raise Forbidden(
            "foreign_origin",
            "This request comes from a web page at another origin, which a server with no key "
            "refuses. Use the page at `/`, or call the API from a program.",
        )
