"""Following and cancelling training."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from mercer_service.jobs import Job, State
from mercer_service.routes import examples
from mercer_service.routes.context import PAGE_SIZE, Limit, Offset, Paged, next_page, service_of
from mercer_service.routes.models import StoredCard, card_fields
from mercer_service.wire.answers import json_response
from mercer_service.wire.problems import Problem
from mercer_service.wire.route import BodyRoute

router = APIRouter(route_class=BodyRoute, tags=["Jobs"])

JobId = Annotated[
    str, examples.in_path(examples.MODEL, "A job's id, or a model's name for its newest job.")
]


class _Progress(BaseModel):
    id: str
    name: str = Field(description="The model that it trains.")
    state: State
    progress: float = Field(description="From 0 to 1.")
    attempts: int = Field(description="More than 1 if a crash made it start again.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    version: int | None = Field(description="The version that it stored.")


class JobAnswer(_Progress):
    model: StoredCard | None = Field(None, description="Once it has succeeded, until deleted.")
    error: Problem | None = Field(None, description="What a waiting request would have got.")


class JobPage(Paged):
    jobs: list[JobAnswer] = Field(description="Newest first.")


def job_fields(job: Job) -> dict[str, Any]:
    fields = {name: getattr(job, name) for name in _Progress.model_fields}
    if job.model is not None:
        fields["model"] = card_fields(job.model)
    if job.error is not None:
        fields["error"] = Problem.of(job.error)
    return fields


@router.get("/jobs", response_model=JobPage)
def list_jobs(
    request: Request,
    state: Annotated[State | None, Query(description="Only the jobs in this state.")] = None,
    limit: Limit = PAGE_SIZE,
    offset: Offset = 0,
) -> Response:
    page = service_of(request).jobs.page(limit, offset, state)
    following = next_page(request, limit, offset, page.total)
    jobs = [job_fields(job) for job in page.items]
    return json_response({"jobs": jobs, "total": page.total, "next": following})


@router.get("/jobs/{id}", response_model=JobAnswer)
def get_job(request: Request, id: JobId) -> Response:
    """A job's state and progress, and in the end its model or its error."""
    return json_response(job_fields(service_of(request).jobs.get(id)))


@router.post("/jobs/{id}/cancel", response_model=JobAnswer)
def cancel_job(request: Request, id: JobId) -> Response:
    """Stop a job. One that has already ended stays as it is, and its `state` says so."""
    return json_response(job_fields(service_of(request).jobs.cancel(id)))
