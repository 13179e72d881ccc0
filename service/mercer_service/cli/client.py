"""A running server, as the commands use it."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import httpx
from typer import TyperException

from mercer_service.cli.fields import Fields
from mercer_service.keys import existing_key, is_loopback
from mercer_service.settings import load_settings

Json = dict[str, Any]

TABLE_FIELDS = ("y", "sample_weight", "query")
CONNECT_SECONDS = 10
LONGEST_POLL_SECONDS = 0.25


class Client:
    """Every failure is a `TyperException` with the server's own explanation."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/") if "://" in url else f"http://{url.rstrip('/')}"
        # The key is no option, because a command line is visible to every user of the machine.
        key = os.environ.get("MERCER_API_KEY", "").strip() or self._generated_key()
        self._http = httpx.Client(
            headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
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

    def upload(
        self, path: str, file: Path, fields: Fields, accept: str = "application/json"
    ) -> httpx.Response:
        """Post `file` as `X`. In the other table fields, `@PATH` sends a file, as with curl."""
        paths = {"X": file} | {
            name: Path(fields[name][1:])
            for name in TABLE_FIELDS
            if fields.get(name, "").startswith("@")
        }
        data = {name: value for name, value in fields.items() if name not in paths}
        with ExitStack() as stack:
            files = {
                name: (table.name, stack.enter_context(_open(table)))
                for name, table in paths.items()
            }
            return self.request("POST", path, data=data, files=files, headers={"Accept": accept})

    def get_all(self, path: str, field: str) -> list[Json]:
        """Every item of a paged list."""
        items: list[Json] = []
        while True:
            page = self.get(path, offset=len(items))
            items += page[field]
            if page["next"] is None:
                return items

    def follow(self, job: Json) -> Iterator[Json]:
        """The job's states, ending with its last."""
        pause = 0.01
        while job["state"] in ("queued", "running"):
            yield job
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_POLL_SECONDS)
            job = self.get(f"/jobs/{job['id']}")
        yield job

    def _generated_key(self) -> str | None:
        """The key in this machine's data folder, which no other machine may be sent."""
        try:
            host = httpx.URL(self._url).host
        except httpx.InvalidURL as error:
            raise TyperException(f"{self._url} is not an address. Check --url.") from error
        return existing_key(load_settings()) if is_loopback(host) else None


def _open(path: Path) -> BinaryIO:
    """A pipe is read at once, because an upload starts with its length."""
    return path.open("rb") if path.is_file() else BytesIO(path.read_bytes())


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
