"""The one mapping from errors to HTTP answers."""

from http import HTTPStatus

import orjson
from pydantic import BaseModel, Field
from starlette.responses import Response

from mercer import errors as library
from mercer.errors import MercerError
from mercer_service import errors as service

PROBLEM_JSON = "application/problem+json"


class Unauthorized(MercerError):
    """A request without the key."""


class Forbidden(MercerError):
    """A request that another web site may have made."""


class MethodNotAllowed(MercerError):
    """A method that the path does not have."""

    def __init__(self, allowed: str) -> None:
        super().__init__("method_not_allowed", f"This path takes only {allowed}.")
        self.allowed = allowed


_STATUSES: dict[type, int] = {
    library.UnreadableInput: 400,
    Unauthorized: 401,
    Forbidden: 403,
    service.NotFound: 404,
    MethodNotAllowed: 405,
    service.Conflict: 409,
    service.Damaged: 409,
    library.Cancelled: 409,
    library.LimitExceeded: 413,
    library.UnsupportedFormat: 415,
    library.InvalidInput: 422,
    service.Busy: 429,
    service.Unavailable: 503,
    service.DiskFull: 507,
    MercerError: 500,
}


class Problem(BaseModel):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The field, row or column at fault, and the remedy.")

    @classmethod
    def of(cls, error: MercerError) -> "Problem":
        status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
        # A detail may quote a name that is not valid Unicode.
        detail = error.detail.encode(errors="replace").decode()
        return cls(title=HTTPStatus(status).phrase, status=status, code=error.code, detail=detail)


class InferenceError(BaseModel):
    """An error, as the Open Inference Protocol lays it out."""

    error: str


def is_inference_path(path: str) -> bool:
    return path == "/v2" or path.startswith("/v2/")


def problem_response(error: MercerError, path: str) -> Response:
    """The answer to a request for `path` that ended in `error`."""
    problem = Problem.of(error)
    headers = _headers(error)
    if is_inference_path(path):
        status = 400 if problem.status == 422 else problem.status
        body = orjson.dumps({"error": problem.detail})
        return Response(body, status, headers, "application/json")
    return Response(problem.model_dump_json(), problem.status, headers, PROBLEM_JSON)


def _headers(error: MercerError) -> dict[str, str]:
    match error:
        case Unauthorized():
            return {"WWW-Authenticate": "Bearer"}
        case MethodNotAllowed():
            return {"Allow": error.allowed}
        case service.Busy() | service.Unavailable():
            return {"Retry-After": "2"}
    return {}
