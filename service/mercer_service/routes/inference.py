"""The Open Inference Protocol (KServe V2) over REST."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from mercer.arrays import Array
from mercer.errors import InvalidInput
from mercer.model import Model
from mercer_service import metrics
from mercer_service.routes import examples
from mercer_service.routes.context import service_of
from mercer_service.routes.predict import has_scores, is_quick
from mercer_service.store import Loaded
from mercer_service.wire.bodies import is_small
from mercer_service.wire.inference import (
    InferenceAnswer,
    InferenceRequest,
    InferenceRoute,
    inference_response,
)
from mercer_service.wire.tensors import Datatype, datatype_of

router = APIRouter(prefix="/v2", route_class=InferenceRoute, tags=["Open Inference Protocol"])

_NEWEST = "-1"
_MOST_VERSIONS = 1000
_INPUT_TYPES: dict[str, Datatype] = {
    "number": "FP64",
    "boolean": "BOOL",
    "date": "BYTES",
    "category": "BYTES",
    "text": "BYTES",
}

Name = Annotated[str, examples.in_path(examples.MODEL, "The model's name.")]
VersionName = Annotated[str, examples.in_path(_NEWEST, "A number, an alias, or -1 for the newest.")]
Inference = Annotated[InferenceRequest, examples.INFER]


class ServerMetadata(BaseModel):
    name: str = "mercer"
    version: str
    extensions: list[str] = ["binary_tensor_data"]


class Liveness(BaseModel):
    live: bool = True


class Readiness(BaseModel):
    ready: bool = True


class ModelReadiness(Readiness):
    name: str


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int] = Field(description="-1 stands for the number of rows.")


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str = "mercer"
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


@router.get("")
async def server_metadata(request: Request) -> ServerMetadata:
    return ServerMetadata(version=request.app.version)


@router.get("/health/live")
async def server_live() -> Liveness:
    return Liveness()


@router.get("/health/ready")
def server_ready(request: Request) -> Readiness:
    service_of(request).store.check()
    return Readiness()


@router.get("/models/{name}")
def model_metadata(request: Request, name: Name) -> ModelMetadata:
    return version_metadata(request, name, _NEWEST)


@router.get("/models/{name}/ready")
def model_ready(request: Request, name: Name) -> ModelReadiness:
    return version_ready(request, name, _NEWEST)


@router.post("/models/{name}/infer", response_model=InferenceAnswer)
async def infer(body: Inference, request: Request, name: Name) -> Response:
    """Predict with the newest version. Tensors may be binary in either direction."""
    return await infer_with_version(body, request, name, _NEWEST)


@router.get("/models/{name}/versions/{version}")
def version_metadata(request: Request, name: Name, version: VersionName) -> ModelMetadata:
    store = service_of(request).store
    loaded = store.load(_reference(name, version))
    older = max(0, store.versions(loaded.name, 1).total - _MOST_VERSIONS)
    versions = store.versions(loaded.name, _MOST_VERSIONS, older).items
    return ModelMetadata(
        name=loaded.name,
        versions=[str(each.version) for each in versions],
        inputs=_inputs(loaded.model),
        outputs=_outputs(loaded.model),
    )


@router.get("/models/{name}/versions/{version}/ready")
def version_ready(request: Request, name: Name, version: VersionName) -> ModelReadiness:
    return ModelReadiness(name=service_of(request).store.load(_reference(name, version)).name)


@router.post("/models/{name}/versions/{version}/infer", response_model=InferenceAnswer)
async def infer_with_version(
    body: Inference, request: Request, name: Name, version: VersionName
) -> Response:
    loaded = await service_of(request).model(_reference(name, version))
    if is_small(request) and is_quick(loaded, body.inputs[0].shape[0]):
        return _infer(loaded, body)
    return await run_in_threadpool(_infer, loaded, body)


def _reference(name: str, version: str) -> str:
    return name if version == _NEWEST else f"{name}@{version}"


def _infer(loaded: Loaded, body: InferenceRequest) -> Response:
    rows = _rows(body.arrays(), loaded.model)
    prediction = loaded.model.answer(rows, scores=has_scores(loaded.model.card))
    metrics.count_predictions(len(prediction.predictions))
    arrays = {
        name: array
        for name in ("predictions", "probabilities", "scores")
        if (array := getattr(prediction, name)) is not None
    }
    fields: dict[str, Any] = {"model_name": loaded.name, "model_version": str(loaded.version)}
    if body.id is not None:
        fields["id"] = body.id
    if prediction.warnings:
        fields["parameters"] = {"warnings": " ".join(each.message for each in prediction.warnings)}
    return inference_response(fields, arrays, body.encodings(list(arrays)))


def _rows(arrays: dict[str, Array], model: Model) -> Any:
    """One tensor that is not named for a column holds whole rows. Otherwise each is a column."""
    name, first = next(iter(arrays.items()))
    is_matrix = first.size > len(first)
    if len(arrays) == 1 and (is_matrix or all(name != f.name for f in model.encoder.features)):
        if first.ndim == 1 and model.encoder.input_width > 1:
            first = first[np.newaxis]
        return first.tolist() if first.dtype == object else first
    for name, array in arrays.items():
        if array.size != len(first) or len(array) != len(first):
            raise InvalidInput(
                "invalid_tensor",
                f"The input {name!r} has the shape {list(array.shape)}. Send one matrix, "
                f"or for each column a tensor of the shape [{len(first)}].",
            )
    columns = [array.ravel().tolist() for array in arrays.values()]
    return [dict(zip(arrays, row, strict=True)) for row in zip(*columns, strict=True)]


def _inputs(model: Model) -> list[TensorMetadata]:
    features = model.encoder.features
    if all(feature.kind in ("number", "constant") for feature in features):
        return [TensorMetadata(name="X", datatype="FP64", shape=[-1, model.encoder.input_width])]
    return [
        TensorMetadata(name=feature.name, datatype=_INPUT_TYPES[feature.kind], shape=[-1])
        for feature in features
        if feature.kind in _INPUT_TYPES
    ]


def _outputs(model: Model) -> list[TensorMetadata]:
    card, classes = model.card, model.classes
    label: Datatype = "INT64" if card.task == "outlier" else "FP64"
    coordinates = [len(model.expansion.intercepts)] if card.task == "embedding" else []
    count = 0 if classes is None else len(classes)
    outputs = [("predictions", label if classes is None else datatype_of(classes), coordinates)]
    if card.probability:
        outputs.append(("probabilities", "FP64", [count]))
    if has_scores(card):
        outputs.append(("scores", "FP64", [count] if count > 2 else []))
    return [
        TensorMetadata(name=name, datatype=datatype, shape=[-1, *columns])
        for name, datatype, columns in outputs
    ]
