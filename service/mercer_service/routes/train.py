"""Training: as a job that stores a model, or as a trial that keeps nothing."""

import asyncio
import io
from collections.abc import Callable
from typing import Annotated, Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import Field, model_validator
from starlette.concurrency import run_in_threadpool

from mercer.card import Card, Support
from mercer.errors import LimitExceeded
from mercer.monitor import Monitor
from mercer.options import TrainOptions, no_effect
from mercer.tables import as_table
from mercer.training import fit_model
from mercer_service.jobs import Training, Upload
from mercer_service.routes import examples
from mercer_service.routes.context import Service, service_of
from mercer_service.routes.jobs import JobAnswer, job_fields
from mercer_service.routes.models import StoredCard, card_fields
from mercer_service.routes.predict import Predictions, has_scores
from mercer_service.settings import Settings
from mercer_service.store import NAME_PATTERN
from mercer_service.wire.answers import json_response, present
from mercer_service.wire.fields import File, Labels, Rows, TableBody, Weights
from mercer_service.wire.route import BodyRoute

router = APIRouter(route_class=BodyRoute, tags=["Train"])


class _TrainData(TableBody):
    X: Rows = Field(description="The rows.")
    y: Labels | None = Field(None, description="The labels, unless `target` names their column.")
    name: str | None = Field(
        None,
        json_schema_extra={"pattern": NAME_PATTERN},
        description="The model's name, by default generated. An existing one gains a version.",
    )


class TrainRequest(TrainOptions, _TrainData):
    """The rows, the labels and how to train."""

    sample_weight: Weights | None = Field(
        None, description="A weight for each row, or the name of the column that holds them."
    )
    wait: bool = Field(True, description="False answers at once, with the job.")
    store: bool = Field(True, description="False is a trial of a small fit, which keeps nothing.")
    query: Rows | None = Field(None, description="Rows for a trial to predict.")

    @property
    def lists_weights(self) -> bool:
        return not isinstance(self.sample_weight, str | None)

    def options(self) -> TrainOptions:
        names = self.model_fields_set & TrainOptions.model_fields.keys()
        if self.lists_weights:
            names.remove("sample_weight")
        return TrainOptions.model_construct(**{name: getattr(self, name) for name in names})

    def training(self) -> Training:
        weights = self._unread("sample_weight") if self.lists_weights else None
        return Training(self.options(), self._unread("X"), self._unread("y"), weights)

    def _unread(self, field: str) -> Any:
        value = getattr(self, field)
        if isinstance(value, File):
            return Upload(io.BytesIO(value.content), value.name, self.format_of(field))
        return value

    @model_validator(mode="after")
    def _keep_trials_and_jobs_apart(self) -> Self:
        if self.store and self.query is not None:
            raise no_effect("query", "unless `store` is false")
        if not self.store and self.name is not None:
            raise no_effect("name", "when `store` is false")
        if not self.store and not self.wait:
            raise no_effect("wait", "when `store` is false")
        return self


class TrialAnswer(Card):
    """The card of a model that was not kept."""

    support: Support
    query: Predictions | None = Field(None, description="With scores, where the task has them.")


@router.post(
    "/train",
    status_code=201,
    response_model=StoredCard,
    response_description="The stored model's card.",
    responses={
        200: {"model": TrialAnswer, "description": "A trial, for `store: false`."},
        202: {"model": JobAnswer, "description": "The job, for `wait: false`."},
    },
)
async def train(body: Annotated[TrainRequest, examples.TRAIN], request: Request) -> Response:
    """Train a model from rows or a file, and store it as the next version of `name`."""
    service = service_of(request)
    if not body.store:
        return await _trial(service, body, request)
    if body.wait:
        version = await service.jobs.run(body.training(), body.name)
        location = f"/models/{version.name}@{version.version}"
        return json_response(card_fields(version), 201, {"Location": location})
    job = await run_in_threadpool(service.jobs.submit, body.training(), body.name)
    return json_response(job_fields(job), 202, {"Location": f"/jobs/{job.id}"})


async def _trial(service: Service, body: TrainRequest, request: Request) -> Response:
    # The body has been read, so the only message still to come says that the client has gone.
    gone = asyncio.ensure_future(request.receive())
    try:
        return await service.compute(_run_trial, body, service.settings, gone.done)
    finally:
        gone.cancel()


def _run_trial(body: TrainRequest, settings: Settings, should_stop: Callable[[], bool]) -> Response:
    X = as_table(body.data("X"))
    _require_for_trial("max_trial_rows", len(X), "rows", settings)
    _require_for_trial("trial_time_limit", body.time_limit or 0, "seconds", settings)
    model = fit_model(
        X,
        body.data("y"),
        body.options(),
        sample_weight=body.data("sample_weight") if body.lists_weights else None,
        monitor=Monitor(should_stop=should_stop, time_limit=settings.trial_time_limit),
    )
    fields = {**model.card.model_dump(mode="json"), "support": model.support()}
    if body.query is not None:
        query = as_table(body.data("query"), "query")
        fields["query"] = present(model.answer(query, scores=has_scores(model.card)))
    return json_response(fields)


def _require_for_trial(setting: str, amount: float, unit: str, settings: Settings) -> None:
    if amount > (allowed := getattr(settings, setting)):
        raise LimitExceeded(
            "over_limit",
            f"The trial comes to {amount:,g} {unit}, and the limit is {allowed:,g}. "
            f"Leave `store` true to train as a job, or raise MERCER_{setting.upper()}.",
        )
