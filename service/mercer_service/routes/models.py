"""Stored models: their cards, versions and aliases, and files to take away."""

import io
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from mercer.card import Card, CardMetrics, Support
from mercer.export import to_onnx
from mercer.model import Model
from mercer.options import Method, Task
from mercer_service.routes import examples
from mercer_service.routes.context import PAGE_SIZE, Limit, Offset, Paged, next_page, service_of
from mercer_service.routes.predict import REFERENCE, FromModel
from mercer_service.store import Store, Version
from mercer_service.wire.answers import json_response
from mercer_service.wire.fields import Body
from mercer_service.wire.route import BodyRoute

router = APIRouter(route_class=BodyRoute, tags=["Models"])

Reference = Annotated[str, examples.in_path(examples.MODEL, REFERENCE)]
Name = Annotated[str, examples.in_path(examples.MODEL, "The model's name.")]
Alias = Annotated[str, examples.in_path(examples.ALIAS, "A name for one of its versions.")]

_BINARY = "application/octet-stream"


class _Stored(BaseModel):
    name: str
    version: int
    created_at: datetime
    aliases: list[str] = Field(description="Those that point to this version.")


class StoredCard(Card, _Stored):
    """What was trained, on what, and how well it does."""


class Summary(_Stored):
    """The heart of a card."""

    task: Task
    method: Method
    kernel: dict[str, Any]
    n_samples: int
    n_support: int
    metrics: CardMetrics


class ModelPage(Paged):
    models: list[Summary] = Field(description="The newest version of each, by name.")


class VersionPage(Paged):
    versions: list[Summary] = Field(description="Oldest first.")


class SupportAnswer(Support, FromModel):
    """A version of a model, as a sum over its support vectors."""


class AliasRequest(Body):
    version: Annotated[int, Field(gt=0, strict=True)] | Literal["newest"] = Field(
        description='The version to point to. "newest" means the one that is newest now.'
    )


class AliasAnswer(BaseModel):
    name: str
    alias: str
    version: int


def card_fields(version: Version) -> dict[str, Any]:
    return {name: getattr(version, name) for name in _Stored.model_fields} | version.card


@router.get("/models")
def list_models(request: Request, limit: Limit = PAGE_SIZE, offset: Offset = 0) -> ModelPage:
    page = service_of(request).store.models(limit, offset)
    following = next_page(request, limit, offset, page.total)
    return ModelPage(models=list(map(_summary, page.items)), total=page.total, next=following)


@router.get("/models/{name}/versions")
def list_versions(
    request: Request, name: Name, limit: Limit = PAGE_SIZE, offset: Offset = 0
) -> VersionPage:
    page = service_of(request).store.versions(name, limit, offset)
    following = next_page(request, limit, offset, page.total)
    return VersionPage(versions=list(map(_summary, page.items)), total=page.total, next=following)


@router.put("/models/{name}/aliases/{alias}", response_model=AliasAnswer)
async def set_alias(
    body: Annotated[AliasRequest, examples.PROMOTE], request: Request, name: Name, alias: Alias
) -> Response:
    """Promote a version or roll back to one. Requests for `name@alias` follow at once."""
    version = await run_in_threadpool(_set_alias, service_of(request).store, name, alias, body)
    return json_response({"name": name, "alias": alias, "version": version.version})


@router.delete("/models/{name}/aliases/{alias}", status_code=204, response_class=Response)
def delete_alias(request: Request, name: Name, alias: Alias) -> None:
    service_of(request).store.delete_alias(name, alias)


@router.get("/models/{ref}/support", response_model=SupportAnswer)
def get_support(request: Request, ref: Reference) -> Response:
    """The support vectors' positions in the rows sent, their coefficients and the intercepts."""
    loaded = service_of(request).store.load(ref)
    support = loaded.model.support().model_dump()
    return json_response({"model": loaded.name, "version": loaded.version, **support})


@router.get(
    "/models/{ref}/export",
    response_class=Response,
    responses={200: {"content": {_BINARY: {"schema": {"type": "string", "format": "binary"}}}}},
)
def export_model(
    request: Request,
    ref: Reference,
    format: Annotated[
        Literal["joblib", "onnx"], Query(description="`mercer.load` opens joblib.")
    ] = "joblib",
) -> Response:
    """The whole pipeline, preprocessing included, as one file."""
    loaded = service_of(request).store.load(ref)
    content = to_onnx(loaded.model) if format == "onnx" else _as_joblib(loaded.model)
    disposition = f'attachment; filename="{loaded.name}-{loaded.version}.{format}"'
    return Response(content, 200, {"Content-Disposition": disposition}, _BINARY)


@router.get("/models/{ref}", response_model=StoredCard)
def get_model(request: Request, ref: Reference) -> Response:
    """The model's card."""
    return json_response(card_fields(service_of(request).store.describe(ref)))


@router.delete("/models/{ref}", status_code=204, response_class=Response)
def delete_model(
    request: Request,
    ref: Reference,
    all_versions: Annotated[
        bool,
        Query(
            alias="all",
            default_factory=bool,  # Swagger UI would send a stated default, and not the example.
            description="With a bare name: delete every version and alias.",
            openapi_examples={"true": {"value": True}},
        ),
    ],
) -> None:
    """Delete a version that no alias points to, or a whole model."""
    service_of(request).store.delete(ref, all_versions)


def _summary(version: Version) -> Summary:
    return Summary.model_validate(card_fields(version))


def _set_alias(store: Store, name: str, alias: str, body: AliasRequest) -> Version:
    number = store.describe(name).version if body.version == "newest" else body.version
    return store.set_alias(name, alias, number)


def _as_joblib(model: Model) -> bytes:
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()
