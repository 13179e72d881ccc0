"""The OpenAPI document and its Swagger UI, which is served from here and not from a CDN."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from mercer_service.middleware import is_open
from mercer_service.wire.forms import form_schema
from mercer_service.wire.problems import PROBLEM_JSON, InferenceError, Problem, is_inference_path

Json = dict[str, Any]

_ASSETS = "/static/swagger"
_ERRORS = {
    "400": "The request cannot be read.",
    "401": "The key is missing or wrong.",
    "403": "A server with no key was called from another origin, or under a foreign Host name.",
    "404": "There is no such model, alias or job.",
    "409": "The present state does not allow it.",
    "413": "The request is over a limit.",
    "415": "The format is not one that Mercer reads.",
    "422": "The request is readable, but wrong.",
    "429": "The job queue is full. Try again after `Retry-After` seconds.",
    "503": "The service is busy or stopping, or its catalogue is out of reach.",
    "507": "The disk is full.",
}


class DocumentedApp(FastAPI):
    """An app whose document also has what FastAPI cannot see: forms, errors and the key."""

    def openapi(self) -> Json:
        if self.openapi_schema is None:
            _complete(super().openapi())
        return super().openapi()


def serve_docs(app: FastAPI) -> None:
    page = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="Mercer API",
        swagger_js_url=f"{_ASSETS}/swagger-ui-bundle.js",
        swagger_css_url=f"{_ASSETS}/swagger-ui.css",
        swagger_favicon_url=f"{_ASSETS}/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None, "displayRequestDuration": True},
    ).body

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'none'"})

    app.mount(_ASSETS, StaticFiles(packages=[("fastapi_swagger", "resources")]))


def _complete(document: Json) -> None:
    components = document["components"]
    schemas = components["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas |= {model.__name__: model.model_json_schema() for model in (Problem, InferenceError)}
    components["securitySchemes"] = {
        "key": {
            "type": "http",
            "scheme": "bearer",
            "description": "What `mercer key` prints. A server on loopback needs none by default.",
        }
    }
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            statuses = _error_statuses(path, method, operation)
            operation["responses"].pop("422", None)
            operation["responses"] |= {status: _error(path, status) for status in sorted(statuses)}
            if not is_open(path):
                operation["security"] = [{"key": []}]
            if content := operation.get("requestBody", {}).get("content"):
                name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                if form := form_schema(schemas[name]):
                    content["multipart/form-data"] = {"schema": form}


def _error_statuses(path: str, method: str, operation: Json) -> set[str]:
    statuses = {"403", "503"} if is_open(path) else {"401", "403", "503"}
    if "parameters" in operation or "requestBody" in operation:
        statuses |= {"404", "409", "413", "400" if is_inference_path(path) else "422"}
    if "requestBody" in operation:
        statuses |= {"400", "415"}
    if method in ("put", "delete") or path in ("/train", "/jobs/{id}/cancel"):
        statuses.add("507")
    if path == "/train":
        statuses.add("429")
    return statuses


def _error(path: str, status: str) -> Json:
    media_type, model = (
        ("application/json", InferenceError) if is_inference_path(path) else (PROBLEM_JSON, Problem)
    )
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"description": _ERRORS[status], "content": {media_type: {"schema": schema}}}
