"""What orchestrators and Prometheus ask."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel

from mercer_service import metrics
from mercer_service.errors import Unavailable
from mercer_service.routes.context import service_of

router = APIRouter(tags=["Probes"])


class Status(BaseModel):
    status: Literal["ok"]


@router.get("/health")
async def health() -> Status:
    """The process is answering."""
    return Status(status="ok")


@router.get("/ready")
def ready(request: Request) -> Status:
    """The solver is compiled and the catalogue answers. Otherwise 503."""
    service_of(request).store.check()
    return Status(status="ok")


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Prometheus metrics for all the processes of this server."""
    try:
        counts = {state.value: n for state, n in service_of(request).jobs.counts().items()}
    except Unavailable:
        counts = {}  # The other metrics matter most when the catalogue is down.
    return Response(metrics.exposition(counts), media_type=CONTENT_TYPE_PLAIN_0_0_4)
