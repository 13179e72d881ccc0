"""A running server, as the commands use it."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
from typer import TyperException

from mercer_service.cli.fields import Fields

Json = dict[str, Any]

CONNECT_SECONDS = 10
LONGEST_POLL_SECONDS = 0.25


class Client:
    """Every failure is a `TyperException` with the server's own explanation."""

    def __init__(self, url: str, key: str | None) -> None:
        self._url = url.rstrip("/") if "://" in url else f"http://{url.rstrip('/')}"
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {key.strip()}".encode()} if key else {},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        )

    def request(self, method: str, path: str, **content: Any) -> httpx.Response:
        try:
            response = self._http.request(method, self._url + path, **content)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise TyperException(
                f"No answer from {self._url} ({error}). "
                "Start a server with `mercer serve`, or name one with --url."
            ) from error
        if not response.is_success:
            raise TyperException(_explanation(response))
        return response

    def get(self, path: str, **query: object) -> Json:
        return as_json(self.request("GET", path, params=query))

    def upload(self, path: str, file: Path, fields: Fields, accept: str) -> httpx.Response:
        """Post `file` as `X`. A field whose value is `@PATH` sends that file, as with curl."""
        with file.open("rb") as content:
            return self.request(
                "POST",
                path,
                data=fields,
                files={"X": (file.name, content)},
                headers={"Accept": accept},
            )

    def follow(self, job: Json) -> Iterator[Json]:
        """The job's states, ending with its last."""
        pause = 0.01
        while job["state"] in ("queued", "running"):
            yield job
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_POLL_SECONDS)
            job = self.get(f"/jobs/{job['id']}")
        yield job


def as_json(response: httpx.Response) -> Json:
    """The body of an answer, which only a Mercer server is sure to give as JSON."""
    try:
        return dict(response.json())
    except (TypeError, ValueError) as error:
        raise TyperException(
            f"{response.url} answered {response.status_code} {response.reason_phrase}, "
            "and not as Mercer does. Check --url."
        ) from error


def _explanation(response: httpx.Response) -> str:
    detail = as_json(response).get("detail", response.reason_phrase)
    if response.status_code == httpx.codes.UNAUTHORIZED:
        return f"{detail} This command reads the key from MERCER_API_KEY."
    return str(detail)
