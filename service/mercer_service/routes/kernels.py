"""The kernel workbench: matrices, explicit feature maps and Mercer's condition."""

from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, NonNegativeFloat, model_validator

from mercer import workbench
from mercer.errors import InvalidInput, Notice
from mercer.kernels import AnyKernel, Kernel
from mercer.model import Model
from mercer_service.routes import examples
from mercer_service.routes.context import Service, service_of
from mercer_service.wire.answers import (
    NPY,
    json_response,
    npy_response,
    prefers,
    present,
    warnings_header,
)
from mercer_service.wire.fields import Matrix, Rows, TableBody
from mercer_service.wire.route import BodyRoute

router = APIRouter(route_class=BodyRoute, tags=["Kernels"])

Echo = Annotated[dict[str, Any], Field(description="The kernel, with every parameter resolved.")]


class _KernelOrModel(TableBody):
    kernel: AnyKernel | None = Field(None, description="A type, or an object with parameters.")
    model: str | None = Field(
        None, description="In place of `kernel`: this model's, after its own preprocessing."
    )

    async def source(self, service: Service) -> Kernel | Model | None:
        return self.kernel if self.model is None else (await service.model(self.model)).model

    @model_validator(mode="after")
    def _refuse_both(self) -> Self:
        if self.kernel is not None and self.model is not None:
            raise InvalidInput("conflicting_fields", "Send `kernel` or `model`, not both.")
        return self


class KernelRequest(_KernelOrModel):
    X: Rows = Field(description="The rows. A flat list of numbers is one vector.")
    Y: Rows | None = Field(None, description="The rows to compare them with; by default `X`.")


class KernelAnswer(BaseModel):
    matrix: list[list[float]] = Field(description="k(x, y), with `X` down and `Y` across.")
    shape: tuple[int, int]
    kernel: Echo
    warnings: list[Notice]


class FeatureMapRequest(TableBody):
    kernel: AnyKernel = Field(description="`linear`, `poly` or `rbf`.")
    X: Rows = Field(description="The rows. A flat list of numbers is one vector.")
    order: int | None = Field(None, ge=0, description="Where to cut rbf's series; by default 8.")


class FeatureMapAnswer(BaseModel):
    features: list[list[float]] = Field(description="φ(x) for each row.")
    terms: list[str] = Field(description="A name for each coordinate.")
    dimension: int
    max_error: float = Field(description="The largest |⟨φ(x),φ(y)⟩ − k(x,y)| over the rows.")
    error_bound: float | None = Field(None, description="For `rbf`, a bound on that error.")
    order: int | None = None
    kernel: Echo
    warnings: list[Notice]


class PsdRequest(_KernelOrModel):
    gram: Matrix | None = Field(None, description="A square matrix. Or send a kernel and `X`.")
    X: Rows | None = Field(None, description="The rows to try the kernel on.")
    tolerance: NonNegativeFloat | None = Field(
        None, description="By default round-off for the matrix's size, norm and float type."
    )
    spectrum: bool = Field(False, description="Report eigenvalues above 1,000 rows too.")
    repair: workbench.Repair | None = Field(
        None, description="Also return a PSD matrix. `clip` gives the nearest."
    )


class PsdAnswer(BaseModel):
    is_psd: bool
    is_symmetric: bool
    tolerance: float = Field(description="The one that was used.")
    mercer: Literal["valid", "invalid", "unrefuted"] = Field(
        description="Valid on any data, disproved here, or merely PSD on this sample."
    )
    asymmetry: workbench.Asymmetry | None = Field(None, description="The worst pair of cells.")
    witness: list[float] | None = Field(None, description="A unit vector z with zᵀKz < 0.")
    witness_value: float | None = Field(None, description="zᵀKz.")
    min_eigenvalue: float | None = None
    max_eigenvalue: float | None = None
    rank: int | None = None
    eigenvalues: list[float] | None = None
    repaired: list[list[float]] | None = None
    repair_distance: float | None = Field(None, description="In Frobenius norm.")
    kernel: Echo | None = None
    warnings: list[Notice]


@router.post(
    "/kernel",
    response_model=KernelAnswer,
    responses={200: {"content": {NPY: {"schema": {"type": "string", "format": "binary"}}}}},
)
async def kernel_matrix(
    body: Annotated[KernelRequest, examples.KERNEL], request: Request
) -> Response:
    """k(x, y) for every pair of rows. `Accept: application/x-npy` gives the bare matrix."""
    service = service_of(request)
    if (source := await body.source(service)) is None:
        raise InvalidInput("missing_field", "`kernel` is required, or `model` in its place.")
    result = await service.compute(
        lambda: workbench.kernel_matrix(source, body.data("X"), body.data("Y"))
    )
    if prefers(request, NPY):
        return npy_response(result.matrix, warnings_header(result.warnings))
    return json_response(present(result))


@router.post("/kernel/feature-map", response_model=FeatureMapAnswer)
async def feature_map(
    body: Annotated[FeatureMapRequest, examples.FEATURE_MAP], request: Request
) -> Response:
    """The explicit map φ, and how closely ⟨φ(x),φ(y)⟩ gives the kernel."""
    result = await service_of(request).compute(
        lambda: workbench.feature_map(body.kernel, body.data("X"), body.order)
    )
    return json_response(present(result))


@router.post("/gram/psd", response_model=PsdAnswer, summary="Check PSD")
async def check_psd(body: Annotated[PsdRequest, examples.PSD], request: Request) -> Response:
    """Whether a matrix, or a kernel on some rows, is positive semidefinite, with proof if not."""
    service = service_of(request)
    source = await body.source(service)
    report = await service.compute(
        lambda: workbench.check_psd(
            body.data("gram"),
            kernel=source,
            X=body.data("X"),
            tolerance=body.tolerance,
            spectrum=body.spectrum,
            repair=body.repair,
        )
    )
    return json_response(present(report))
