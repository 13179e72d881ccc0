"""Pydantic's faults, as one error that names the fields and the remedy."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mercer.errors import InvalidInput, MercerError

_FAULTS_SHOWN = 4
# Users of scikit-learn send these beside `kernel`. Each is listed with a kernel that takes it.
_KERNEL_PARAMETERS = {"gamma": "rbf", "sigma": "rbf", "degree": "poly", "coef0": "poly"}


def validation_error(
    faults: Sequence[Mapping[str, Any]], fields: Collection[str] = ()
) -> MercerError:
    """Pydantic's `faults` as one error. `fields` are the names that the request may have."""
    for fault in faults:
        if isinstance(cause := fault.get("ctx", {}).get("error"), MercerError):
            return cause
    # A misspelt field explains the missing one, so it comes first.
    shown = sorted(faults, key=lambda fault: fault["type"] != "extra_forbidden")[:_FAULTS_SHOWN]
    codes = {"extra_forbidden": "unknown_field", "missing": "missing_field"}
    sentences = dict.fromkeys(_explain(fault, fields) for fault in shown)
    return InvalidInput(codes.get(shown[0]["type"], "invalid_field"), " ".join(sentences))


def _explain(fault: Mapping[str, Any], fields: Collection[str]) -> str:
    steps = [str(step)[:60] for step in fault["loc"]]
    place = ".".join(step for step in steps if not _names_a_type(step))
    if fault["type"] == "missing":
        return f"`{place}` is required."
    if fault["type"] != "extra_forbidden":
        message = fault["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
        return f"`{place or 'body'}`: {message.rstrip('.')}."
    if len(steps) > 1:
        return f"`{place}` is not a known field. Leave it out."
    if "kernel" in fields and (kind := _KERNEL_PARAMETERS.get(place)):
        example = f'{{"type": "{kind}", "{place}": 2}}'
        return f"`{place}` is a parameter of the kernel. Send `kernel` as, for example, {example}."
    by_lower_case = {name.lower(): name for name in fields}
    if close := difflib.get_close_matches(place.lower(), by_lower_case, n=1):
        return f"`{place}` is not a known field. Did you mean `{by_lower_case[close[0]]}`?"
    return f"`{place}` is not a known field. The fields are: {', '.join(fields)}."


def _names_a_type(step: str) -> bool:
    """Whether pydantic added `step` to a location to say which member of a union it tried."""
    return "[" in step or step.startswith("constrained-") or step in ("bool", "int", "str", "Grid")
