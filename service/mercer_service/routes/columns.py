"""A look at a table before training on it."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from scipy.sparse import csr_array

from mercer.card import Label
from mercer.limits import limits
from mercer.tables import as_table
from mercer_service.routes import examples
from mercer_service.routes.context import service_of
from mercer_service.wire.answers import json_response
from mercer_service.wire.fields import Rows, TableBody
from mercer_service.wire.route import BodyRoute

router = APIRouter(route_class=BodyRoute, tags=["Train"])

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 10_000


class ColumnsRequest(TableBody):
    X: Rows = Field(description="The rows.")


class ColumnsAnswer(BaseModel):
    columns: list[str] = Field(description=f"The names of the first {_PREVIEW_COLUMNS:,} columns.")
    rows: int
    has_labels: bool = Field(description="Whether the file brings its own, as LIBSVM text does.")
    preview: list[list[Label | None]] = Field(description="The first rows.")


@router.post("/columns", response_model=ColumnsAnswer)
async def columns(body: Annotated[ColumnsRequest, examples.COLUMNS], request: Request) -> Response:
    """See a table as `/train` would read it, to choose its `target`."""
    return await service_of(request).compute(_columns, body)


def _columns(body: ColumnsRequest) -> Response:
    table = as_table(body.data("X"))
    first = table.take(np.arange(min(len(table), _PREVIEW_ROWS)))
    shown = min(_PREVIEW_COLUMNS, limits().max_columns)
    if isinstance(first.matrix, csr_array):  # It may have more columns than can be named.
        first = as_table(first.matrix[:, :shown].toarray())
    names = first.names[:shown]
    cells = [first.column(name).tolist() for name in names]
    return json_response(
        {
            "columns": names,
            "rows": len(table),
            "has_labels": table.labels is not None,
            "preview": list(zip(*cells, strict=True)),
        }
    )
