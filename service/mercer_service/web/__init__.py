"""The workbench page: static files that use only the public API."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

# Plotly styles its plots inline, and draws heat maps as data: images.
CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
)
HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "X-Content-Type-Options": "nosniff",
    # Revalidating by ETag keeps an upgrade from mixing old modules with new ones.
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)
_page_files = StaticFiles(directory=Path(__file__).parent / "static")
_plotly_files = StaticFiles(packages=[("plotly", "package_data")])


@router.get("/")
async def page(request: Request) -> Response:
    return await _serve(_page_files, "index.html", request)


@router.get("/static/plotly.min.js")
async def plotly_script(request: Request) -> Response:
    return await _serve(_plotly_files, "plotly.min.js", request)


@router.get("/static/{path:path}")
async def page_file(path: str, request: Request) -> Response:
    return await _serve(_page_files, path, request)


async def _serve(files: StaticFiles, path: str, request: Request) -> Response:
    response = await files.get_response(path, request.scope)
    response.headers.update(HEADERS)
    return response
