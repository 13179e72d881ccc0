"""Using a stored model."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from mercer.card import Card, Evaluation, Label
from mercer.errors import Notice
from mercer.model import Prediction
from mercer_service import metrics
from mercer_service.routes import examples
from mercer_service.routes.batching import is_plain_row
from mercer_service.routes.context import service_of
from mercer_service.store import Loaded
from mercer_service.wire.answers import json_response, prefers, present, warnings_header
from mercer_service.wire.bodies import is_small
from mercer_service.wire.fields import Labels, Rows, TableBody
from mercer_service.wire.route import BodyRoute
from mercer_service.wire.spreadsheet import CSV, prediction_table

router = APIRouter(route_class=BodyRoute, tags=["Predict"])

REFERENCE = "`name` for the newest version, `name@3` or `name@alias`."

# Each row passes over the whole model once. This much is about half a millisecond.
_QUICK_BYTES = 8 * 2**20


class PredictRequest(TableBody):
    model: str = Field(description=REFERENCE)
    X: Rows = Field(description="The rows. Named columns are matched by name, in any order.")
    scores: bool = Field(False, description="Add the decision values.")
    keep: tuple[str, ...] = Field((), description="Columns to return beside the predictions.")


class Predictions(BaseModel):
    """One entry for each row, in order."""

    predictions: list[Label] | list[list[float]] = Field(
        description="Labels, values, 1 for an inlier and −1 for an outlier, or coordinates."
    )
    classes: list[Label] | None = Field(None, description="The order of each row's numbers.")
    probabilities: list[list[float]] | None = Field(None, description="From a calibrated model.")
    scores: list[float] | list[list[float]] | None = Field(
        None, description="With two classes, positive for the second. With more, one for each."
    )
    kept: dict[str, list[Label | None]] | None = Field(None, description="The `keep` columns.")
    warnings: list[Notice]


class FromModel(BaseModel):
    model: str
    version: int


class PredictAnswer(Predictions, FromModel):
    """What a version of a model predicts."""


class EvaluateRequest(TableBody):
    model: str = Field(description=REFERENCE)
    X: Rows = Field(description="The rows.")
    y: Labels | None = Field(None, description="The true labels.")
    target: str | None = Field(None, description="The column of `X` that holds the true labels.")


class EvaluateAnswer(Evaluation, FromModel):
    """How a version of a model does on labelled rows."""


@router.post(
    "/predict",
    response_model=PredictAnswer,
    responses={200: {"content": {CSV: {"schema": {"type": "string"}}}}},
)
async def predict(body: Annotated[PredictRequest, examples.PREDICT], request: Request) -> Response:
    """Predict for each row. `Accept: text/csv` gives a table."""
    service = service_of(request)
    loaded = await service.model(body.model)
    as_csv = prefers(request, CSV)
    if not (is_small(request) and is_quick(loaded, len(body.X))):
        return await run_in_threadpool(_predict, loaded, body, as_csv)
    if is_plain_row(body.X) and not body.keep:
        prediction = await service.batcher.join(loaded.model, body.X[0], body.scores)
        if prediction is not None:
            return _respond(loaded, prediction, as_csv)
    return _predict(loaded, body, as_csv)


@router.post("/evaluate", response_model=EvaluateAnswer)
async def evaluate(
    body: Annotated[EvaluateRequest, examples.EVALUATE], request: Request
) -> Response:
    """Score a model on labelled rows."""
    loaded = await service_of(request).model(body.model)
    return await run_in_threadpool(_evaluate, loaded, body)


def is_quick(loaded: Loaded, rows: int) -> bool:
    """Whether a prediction may hold the event loop. The cost of text depends on its length."""
    return rows * loaded.nbytes <= _QUICK_BYTES and not loaded.model.expansion.support.texts


def has_scores(card: Card) -> bool:
    return card.task in ("classification", "outlier")


def _predict(loaded: Loaded, body: PredictRequest, as_csv: bool) -> Response:
    prediction = loaded.model.answer(body.data("X"), scores=body.scores, keep=body.keep)
    return _respond(loaded, prediction, as_csv)


def _respond(loaded: Loaded, prediction: Prediction, as_csv: bool) -> Response:
    metrics.count_predictions(len(prediction.predictions))
    if not as_csv:
        fields = {"model": loaded.name, "version": loaded.version, **present(prediction)}
        return json_response(fields)
    headers = {
        "Mercer-Model": loaded.name,
        "Mercer-Version": str(loaded.version),
        **warnings_header(prediction.warnings),
    }
    return Response(prediction_table(prediction, loaded.model.card.classes), 200, headers, CSV)


def _evaluate(loaded: Loaded, body: EvaluateRequest) -> Response:
    evaluation = loaded.model.evaluate(body.data("X"), body.data("y"), body.target)
    fields = evaluation.model_dump(mode="json")
    return json_response({"model": loaded.name, "version": loaded.version, **fields})
