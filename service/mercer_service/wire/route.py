"""Routes that take one request model, sent as JSON or as a form, and nothing unknown."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, get_type_hints

from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from mercer.errors import InvalidInput, UnsupportedFormat
from mercer.faults import validation_error
from mercer_service.wire.bodies import decode_body, header, parse_json
from mercer_service.wire.forms import form_values
from mercer_service.wire.multipart import Part, read_parts

Model = TypeVar("Model", bound=BaseModel)


class BodyRoute(APIRoute):
    """An endpoint with a `body` takes `body`, `request` and its path's parameters.

    FastAPI documents it as usual. Decoding is done here instead, since FastAPI's knows one encoding
    for each route and visits every number. The endpoint returns a `Response`, for the same reason.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        model = get_type_hints(self.endpoint).get("body")
        handle_plainly = super().get_route_handler()

        async def handle(request: Request) -> Response:
            if request.scope["query_string"]:
                self.check_query(request)
            if model is None:
                return await handle_plainly(request)
            body = await self.read(request, model)
            response: Response = await self.endpoint(
                body=body, request=request, **request.path_params
            )
            return response

        return handle

    def check_query(self, request: Request) -> None:
        """FastAPI would ignore `version` in `?all=true&version=2`, and delete every version."""
        known = [parameter.alias for parameter in self.dependant.query_params]
        if unknown := request.query_params.keys() - known:
            takes = "its fields in the body" if self.body_field else ", ".join(known) or "none"
            name = min(unknown)[:60]
            raise InvalidInput(
                "unknown_field",
                f"`{name}` is not a query parameter of this route, which takes {takes}.",
            )

    async def read(self, request: Request, model: type[Model]) -> Model:
        media_type = header(request, b"content-type").partition(";")[0].strip().lower()
        if media_type in ("application/json", ""):
            return await decode_body(request, from_json, model)
        if media_type == "multipart/form-data":
            return await run_in_threadpool(_from_form, await read_parts(request), model)
        raise UnsupportedFormat(
            "unsupported_media_type",
            "`Content-Type` must be application/json or multipart/form-data. With curl, "
            "send JSON with `--json`, and a file with `-F X=@FILE`.",
        )


def from_json(content: bytes, model: type[Model]) -> Model:
    values = parse_json(content)
    if not isinstance(values, dict):
        raise InvalidInput(
            "invalid_body",
            f"The body must be a JSON object. Its fields are: {', '.join(model.model_fields)}.",
        )
    return _validate(values, model)


def _from_form(parts: list[Part], model: type[Model]) -> Model:
    return _validate(form_values(parts, model), model)


def _validate(values: dict[str, Any], model: type[Model]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise validation_error(error.errors(include_input=False), model.model_fields) from None
