"""The API key: the configured one, or else one generated into the data folder."""

import ipaddress
import os
import secrets
import tempfile
from contextlib import suppress

from mercer_service.settings import Settings

KEY_FILE = "api-key"


def configured_key(settings: Settings) -> str | None:
    """`MERCER_API_KEY`, without the newline that a file of secrets leaves on it."""
    return (settings.api_key.get_secret_value().strip() or None) if settings.api_key else None


def existing_key(settings: Settings) -> str | None:
    """The key, if one is configured or was generated earlier."""
    if key := configured_key(settings):
        return key
    try:
        return (settings.data_dir / KEY_FILE).read_text().strip() or None
    except FileNotFoundError:
        return None


def ensure_key(settings: Settings) -> str:
    """The key, generated now if there is none."""
    if key := existing_key(settings):
        return key
    settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = settings.data_dir / KEY_FILE
    with tempfile.NamedTemporaryFile("w", dir=settings.data_dir) as draft:
        print(secrets.token_urlsafe(32), file=draft, flush=True)
        os.fsync(draft.fileno())
        # A link never replaces a file, so replicas that start together agree on one key.
        with suppress(FileExistsError):
            os.link(draft.name, path)
    if key := path.read_text().strip():
        return key
    raise ValueError(f"{path} is empty. Delete it, or set MERCER_API_KEY.")


def required_key(settings: Settings, host: str) -> str | None:
    """The key that a server listening on `host` asks for: on loopback, only a configured one."""
    return configured_key(settings) if is_loopback(host) else ensure_key(settings)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
