"""Models at rest and in memory: a catalogue, immutable files and a cache."""

from mercer_service.store.cache import Loaded
from mercer_service.store.catalogue import Page, Version
from mercer_service.store.references import ALIAS_PATTERN, NAME_PATTERN
from mercer_service.store.store import Draft, Store

__all__ = ["ALIAS_PATTERN", "NAME_PATTERN", "Draft", "Loaded", "Page", "Store", "Version"]
