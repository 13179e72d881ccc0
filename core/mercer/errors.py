"""What can go wrong, and what is worth a warning."""

from pydantic import BaseModel, ConfigDict


class MercerError(Exception):
    """A failure with a stable `code`, and a `detail` that names the place and the remedy."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class UnreadableInput(MercerError, ValueError):
    """Bytes that are not what their format says."""


class UnsupportedFormat(MercerError, ValueError):
    """A format that Mercer does not read."""


class InvalidInput(MercerError, ValueError):
    """Input that is readable but wrong."""


class LimitExceeded(MercerError, ValueError):
    """Input past one of the stated limits."""


class Cancelled(MercerError):
    """Work that was stopped on request."""


class Notice(BaseModel):
    """A warning that goes with a result."""

    model_config = ConfigDict(frozen=True)

    code: str
    message: str
