"""How models are named: `wine`, `wine@3` or `wine@production`."""

import re
from dataclasses import dataclass

from mercer.errors import InvalidInput
from mercer_service.errors import NotFound

_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
_ALIAS = r"[A-Za-z][A-Za-z0-9._-]{0,99}"
_REFERENCE = re.compile(rf"({_NAME})(?:@(?:([1-9][0-9]{{0,8}})|({_ALIAS})))?")

NAME_PATTERN = f"^{_NAME}$"
ALIAS_PATTERN = f"^{_ALIAS}$"


@dataclass(frozen=True)
class Reference:
    """A model's name, with a version or an alias. With neither it means the newest version."""

    name: str
    version: int | None = None
    alias: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Reference":
        match = _REFERENCE.fullmatch(text)
        if match is None:
            raise NotFound(
                "model_not_found",
                f"There is no model {quoted(text)}. Refer to one as name, name@3 or "
                "name@alias; GET /models lists them.",
            )
        name, version, alias = match.groups()
        return cls(name, None if version is None else int(version), alias)

    @property
    def is_bare(self) -> bool:
        return self.version is None and self.alias is None


def quoted(text: str) -> str:
    """A caller's text, short and printable enough for a message."""
    return repr(text[:120])


def require_name(name: str) -> None:
    _require(_NAME, name, "name", "a letter or digit")


def require_alias(alias: str) -> None:
    _require(_ALIAS, alias, "alias", "a letter")


def _require(pattern: str, text: str, field: str, first: str) -> None:
    if not re.fullmatch(pattern, text):
        raise InvalidInput(
            f"invalid_{field}",
            f"`{field}` cannot be {quoted(text)}. Use up to 100 ASCII letters, digits, dots, "
            f"hyphens and underscores, starting with {first}.",
        )
