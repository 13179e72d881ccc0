"""The service's settings, each an environment variable such as `MERCER_DATA_DIR`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from mercer.limits import GIB, limits

LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    """How one server runs. The size limits that the library shares are in `mercer.limits`."""

    model_config = SettingsConfigDict(env_prefix="MERCER_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(
        Path("mercer-data"),
        description="The folder for models, job inputs, the SQLite catalogue and a generated key.",
    )
    api_key: SecretStr | None = Field(
        None,
        description="The key that clients send as `Authorization: Bearer`. If it is unset, "
        "loopback needs none, and any other address uses one generated into the data folder.",
    )
    database_url: SecretStr | None = Field(
        None, description="A PostgreSQL URL for the catalogue, in place of SQLite."
    )
    dask_scheduler: str | None = Field(
        None, description="The address of a Dask scheduler for tuning and cross-validation."
    )
    model_cache_bytes: PositiveInt = Field(
        2 * GIB, description="The memory that each server process may fill with loaded models."
    )
    time_limit: PositiveFloat = Field(
        3600, description="The seconds that a fit may take when its request has no `time_limit`."
    )
    job_workers: PositiveInt = Field(
        2, description="How many jobs each server process runs at once."
    )
    max_queued_jobs: PositiveInt = Field(
        100, description="How many jobs may be waiting before `/train` answers 429."
    )
    max_time_limit: PositiveFloat = Field(
        86_400, description="The most seconds that a request may ask for as its `time_limit`."
    )
    job_attempts: PositiveInt = Field(
        3, description="How many times a job is started before the death of its process fails it."
    )
    job_lease_seconds: float = Field(
        10, ge=1, description="How long a job's server may be silent before another takes it up."
    )
    job_retention_seconds: float = Field(
        604_800, ge=1, description="How long the record of a finished job is kept."
    )
    max_trial_rows: PositiveInt = Field(
        5_000, description="The most training rows in a trial (`store: false`)."
    )
    trial_time_limit: PositiveFloat = Field(
        10, description="The most seconds that a trial (`store: false`) may take."
    )
    shutdown_seconds: NonNegativeInt = Field(
        5, description="How long requests in progress may go on once the server is told to stop."
    )
    log_level: LogLevel = Field(
        "info", description="At `info` every request is logged; at `warning`, only failures."
    )


def load_settings() -> Settings:
    """The environment's settings. A wrong setting or limit is a `ValueError` that names it."""
    try:
        limits()
        return Settings()
    except ValidationError as error:
        faults = (f"MERCER_{str(f['loc'][0]).upper()}: {f['msg']}." for f in error.errors())
        raise ValueError(" ".join(faults)) from None
