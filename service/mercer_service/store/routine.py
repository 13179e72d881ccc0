"""Background work that is repeated for as long as the server runs."""

import logging
import threading
from collections.abc import Callable

from mercer.errors import MercerError

log = logging.getLogger(__name__)


def repeat(step: Callable[[], None], pause: float, until: threading.Event) -> threading.Thread:
    """Run `step` on a new thread again and again. A failure is logged, and tried again later."""

    def run() -> None:
        while not until.is_set():
            try:
                step()
            except MercerError as error:
                log.warning(error.detail, extra={"code": error.code})
            except Exception:
                log.exception("Background work failed")
            else:
                until.wait(pause)
                continue
            until.wait(max(pause, 1))

    thread = threading.Thread(target=run, name=step.__qualname__, daemon=True)
    thread.start()
    return thread
