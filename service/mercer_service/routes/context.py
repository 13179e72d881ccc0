"""What the routes share: the running parts of the service, and paging."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Query, Request
from pydantic import BaseModel, Field

from mercer_service.jobs import Jobs
from mercer_service.routes.batching import Batcher
from mercer_service.settings import Settings
from mercer_service.store import Loaded, Store

Result = TypeVar("Result")

_HEAVY_AT_ONCE = 2


@dataclasses.dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    jobs: Jobs
    batcher: Batcher = dataclasses.field(default_factory=Batcher)
    _heavy: CapacityLimiter = dataclasses.field(
        default_factory=partial(CapacityLimiter, _HEAVY_AT_ONCE)
    )

    async def model(self, reference: str) -> Loaded:
        return self.store.cached(reference) or await to_thread.run_sync(self.store.load, reference)

    async def compute(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Run work that may fill the cores or much memory. It queues, apart from predictions."""
        return await to_thread.run_sync(work, *arguments, limiter=self._heavy)


def service_of(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries in the page.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many entries to skip.")]
PAGE_SIZE = 100


class Paged(BaseModel):
    total: int = Field(description="The entries in all the pages.")
    next: str | None = Field(description="The path of the next page, if there is one.")


def next_page(request: Request, limit: int, offset: int, total: int) -> str | None:
    if offset + limit >= total:
        return None
    url = request.url.include_query_params(limit=limit, offset=offset + limit)
    return f"{url.path}?{url.query}"
