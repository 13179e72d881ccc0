"""The app factory."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from mercer import warmup
from mercer.faults import validation_error
from mercer_service import logs, web
from mercer_service.errors import NotFound
from mercer_service.jobs import Jobs
from mercer_service.keys import configured_key
from mercer_service.middleware import AccessGuard, BodyLimit, Observer, Shortcut
from mercer_service.openapi import DocumentedApp, serve_docs
from mercer_service.routes import ROUTERS, predict
from mercer_service.routes.context import Service
from mercer_service.settings import Settings, load_settings
from mercer_service.store import Store
from mercer_service.wire.problems import MethodNotAllowed

_DESCRIPTION = """Fast, exact kernel SVMs. Tried in order from `/train`, each example below works.

A request with rows is JSON, or a form with the same field names in which the rows are a file:
CSV, TSV, Parquet, xlsx, JSON, JSON Lines, `.npy` or LIBSVM text."""


def create_app(settings: Settings | None = None) -> ASGIApp:
    """The service, with the settings of the environment unless others are given."""
    settings = settings or load_settings()
    logs.configure(settings.log_level)
    routes = Shortcut(_api(settings), predict.router)
    return Observer(AccessGuard(BodyLimit(routes), configured_key(settings)))


def _api(settings: Settings) -> FastAPI:
    app = DocumentedApp(
        title="Mercer",
        version=version("mercer"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=partial(_running, settings),
        exception_handlers={
            HTTPException: _raise_for_route,
            RequestValidationError: _raise_for_url,
            Exception: _raise_again,
        },
    )
    for router in ROUTERS:
        app.include_router(router)
    serve_docs(app)
    app.include_router(web.router)
    return app


@asynccontextmanager
async def _running(settings: Settings, app: FastAPI) -> AsyncIterator[dict[str, Service]]:
    warmup.warm_up()
    with closing(Store(settings)) as store:
        jobs = Jobs(settings, store)
        jobs.start()
        # Requests make many objects and few cycles. Collect seldom, and never walk the modules.
        gc.freeze()
        gc.set_threshold(20_000)
        try:
            yield {"service": Service(settings, store, jobs)}
        finally:
            await asyncio.to_thread(jobs.stop)


async def _raise_again(request: Request, error: Exception) -> NoReturn:
    """FastAPI answers no error itself, so that `Observer` answers them all in one way."""
    raise error


async def _raise_for_route(request: Request, error: HTTPException) -> NoReturn:
    if error.status_code == 405:
        raise MethodNotAllowed(_allowed_methods(request))
    raise NotFound("route_not_found", "There is no such path. `/docs` lists them.")


async def _raise_for_url(request: Request, error: RequestValidationError) -> NoReturn:
    raise validation_error([{**fault, "loc": fault["loc"][1:]} for fault in error.errors()])


def _allowed_methods(request: Request) -> str:
    """Those of every route at this path. Starlette names only the first route's."""
    routes = (route for router in ROUTERS for route in router.routes if isinstance(route, APIRoute))
    matching = (route for route in routes if route.path_regex.match(request.scope["path"]))
    return ", ".join(sorted({m for route in matching for m in route.methods or ()})) or "GET"
