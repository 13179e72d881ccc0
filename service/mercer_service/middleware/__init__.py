"""What happens around every request. All of it is plain ASGI, which costs microseconds."""

from mercer_service.middleware.access import AccessGuard, is_open
from mercer_service.middleware.body_limit import BodyLimit
from mercer_service.middleware.observer import Observer
from mercer_service.middleware.shortcut import Shortcut

__all__ = ["AccessGuard", "BodyLimit", "Observer", "Shortcut", "is_open"]
