"""The one mapping from errors to HTTP answers."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
from pydantic import BaseModel, Field
from starlette.responses import Response

from mercer import errors as library
from mercer.errors import InvalidInput, MercerError
from mercer_service import errors as service

PROBLEM_JSON = "application/problem+json"
_FAULTS_SHOWN = 4
# Users of scikit-learn send these beside `kernel`. Each is listed with a kernel that takes it.
_KERNEL_PARAMETERS = {"gamma": "rbf", "sigma": "rbf", "degree": "poly", "coef0": "poly"}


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


def validation_error(
    faults: Sequence[Mapping[str, Any]], fields: Collection[str] = ()
) -> MercerError:
    """Pydantic's `faults` as one error. `fields` are the names that the request may have."""
    for fault in faults:
        if isinstance(cause := fault.get("ctx", {}).get("error"), MercerError):
            return cause
    # A misspelt field explains the missing one, so it comes first.
    shown = sorted(faults, key=lambda fault: fault["type"] != "extra_forbidden")[:_FAULTS_SHOWN]
    codes = {"extra_forbidden": "unknown_field", "missing": "missing_field"}
    sentences = dict.fromkeys(_explain(fault, fields) for fault in shown)
    return InvalidInput(codes.get(shown[0]["type"], "invalid_field"), " ".join(sentences))


def _explain(fault: Mapping[str, Any], fields: Collection[str]) -> str:
    steps = [str(step)[:60] for step in fault["loc"]]
    place = ".".join(step for step in steps if not _names_a_type(step))
    if fault["type"] == "missing":
        return f"`{place}` is required."
    if fault["type"] != "extra_forbidden":
        message = fault["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
        return f"`{place or 'body'}`: {message.rstrip('.')}."
    if len(steps) > 1:
        return f"`{place}` is not a known field. Leave it out."
    if "kernel" in fields and (kind := _KERNEL_PARAMETERS.get(place)):
        example = f'{{"type": "{kind}", "{place}": 2}}'
        return f"`{place}` is a parameter of the kernel. Send `kernel` as, for example, {example}."
    by_lower_case = {name.lower(): name for name in fields}
    if close := difflib.get_close_matches(place.lower(), by_lower_case, n=1):
        return f"`{place}` is not a known field. Did you mean `{by_lower_case[close[0]]}`?"
    return f"`{place}` is not a known field. The fields are: {', '.join(fields)}."


def _names_a_type(step: str) -> bool:
    """Whether pydantic added `step` to a location to say which member of a union it tried."""
    return "[" in step or step.startswith("constrained-") or step in ("bool", "int", "str", "Grid")
