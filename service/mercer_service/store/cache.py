"""Loaded models, kept within a memory budget."""

import threading
import time
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from mercer.model import Model
from mercer_service.store.catalogue import Version


@dataclass(slots=True)
class Loaded:
    """A version of a model, ready to predict."""

    name: str
    version: int
    model: Model
    nbytes: int
    used_at: float = field(default_factory=time.monotonic)


class ModelCache:
    """Models by file, and by the references that have led to them.

    A file never changes, so a model is never stale. What a reference means does change, so each
    is remembered with the `stamp` of the catalogue that it was looked up in.
    """

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._models: dict[str, Loaded] = {}
        self._references: dict[str, tuple[object, str]] = {}
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self.nbytes = 0

    def recall(self, reference: str, stamp: object) -> Loaded | None:
        """The model that `reference` meant at `stamp`, if it is here. Takes no lock."""
        known = self._references.get(reference)
        if known is None or known[0] != stamp:
            return None
        loaded = self._models.get(known[1])
        if loaded is not None:
            loaded.used_at = time.monotonic()
        return loaded

    def fetch(
        self, reference: str, stamp: object, version: Version, load: Callable[[Version], Model]
    ) -> Loaded:
        """The version's model, loaded once however many ask, and remembered as `reference`."""
        with self._lock:
            loading = self._loading.setdefault(version.file_id, threading.Lock())
        with loading:
            loaded = self._models.get(version.file_id)
            if loaded is None:
                model = load(version)
                loaded = Loaded(version.name, version.version, model, model.nbytes)
            loaded.used_at = time.monotonic()
            with self._lock:
                self._references[reference] = stamp, version.file_id
                if version.file_id not in self._models:
                    self._admit(version.file_id, loaded)
        return loaded

    def retain(self, file_ids: Container[str]) -> None:
        """Forget every model but these."""
        with self._lock:
            self._keep({key: self._models[key] for key in self._models if key in file_ids})

    def _admit(self, file_id: str, loaded: Loaded) -> None:
        """Evict the least recently used to make room. A model above the budget stays alone."""
        kept, room = {file_id: loaded}, self._budget - loaded.nbytes
        for key, other in sorted(self._models.items(), key=lambda item: -item[1].used_at):
            room -= other.nbytes
            if room < 0:
                break
            kept[key] = other
        self._keep(kept)

    def _keep(self, models: dict[str, Loaded]) -> None:
        self._models = models
        self._references = {
            reference: known for reference, known in self._references.items() if known[1] in models
        }
        self.nbytes = sum(loaded.nbytes for loaded in models.values())
