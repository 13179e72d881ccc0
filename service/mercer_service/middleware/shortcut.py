"""A direct way to the routes that are asked most."""

from fastapi import APIRouter
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from mercer_service.wire.route import BodyRoute


class Shortcut:
    """Calls the handlers of a router without FastAPI, which costs more than a prediction."""

    def __init__(self, app: ASGIApp, router: APIRouter) -> None:
        self._app = app
        self._routes = {
            (method, route.path): (route, route.get_route_handler())
            for route in router.routes
            if isinstance(route, BodyRoute)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = self._routes.get((scope["method"], scope["path"])) if "method" in scope else None
        if found is None:
            await self._app(scope, receive, send)
        else:
            scope["route"], handle = found
            response = await handle(Request(scope, receive))
            await response(scope, receive, send)
