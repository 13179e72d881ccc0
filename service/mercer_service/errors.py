"""What can go wrong in a running service, beyond the library's own errors."""

from mercer.errors import MercerError


class NotFound(MercerError):
    """A model, version, alias or job that does not exist."""


class Conflict(MercerError):
    """A change that the present state does not allow."""


class Busy(MercerError):
    """More work than the service will queue."""


class Unavailable(MercerError):
    """A part of the service that is out of reach, so that a later try may succeed."""


class DiskFull(MercerError):
    """No room to store something new."""

    @classmethod
    def of(cls, place: str) -> "DiskFull":
        return cls(
            "disk_full",
            f"The disk that holds {place} is full, so the change was not made. What is stored is "
            "unharmed. Delete models that you no longer need, or add space.",
        )


class Damaged(MercerError):
    """A stored file that is missing, or no longer what was written."""


class Crashed(MercerError):
    """A job that failed through no fault of its input."""
