"""The size limits, each an environment variable such as `MERCER_MAX_ROWS`."""

from functools import cache

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from mercer.errors import LimitExceeded

GIB = 2**30


class Limits(BaseSettings):
    """Each description is the unit that its limit counts."""

    model_config = SettingsConfigDict(env_prefix="MERCER_", env_ignore_empty=True, frozen=True)

    max_body_bytes: PositiveInt = Field(GIB, description="bytes, once inflated")
    max_rows: PositiveInt = Field(5_000_000, description="rows")
    max_columns: PositiveInt = Field(100_000, description="columns")
    max_classes: PositiveInt = Field(300, description="classes")
    max_width: PositiveInt = Field(10_000_000, description="features, once encoded")
    max_string_length: PositiveInt = Field(100_000, description="characters")
    max_kernel_depth: PositiveInt = Field(8, description="levels of kernels")
    max_kernel_parts: PositiveInt = Field(200, description="kernels")
    max_subsequence_length: PositiveInt = Field(10_000, description="characters")
    max_graph_rows: PositiveInt = Field(5_000, description="rows")
    max_map_terms: PositiveInt = Field(200_000, description="terms")
    max_matrix_work: PositiveInt = Field(4 * 10**12, description="multiply-adds")
    max_grid_size: PositiveInt = Field(1_000, description="candidates")
    max_matrix_cells: PositiveInt = Field(400_000_000, description="matrix cells")
    max_memory_bytes: PositiveInt = Field(8 * GIB, description="bytes of memory")
    kernel_cache_bytes: PositiveInt = Field(GIB, description="bytes of kept kernel values")


@cache
def limits() -> Limits:
    """The limits of this process."""
    return Limits()


def require_within(limit: str, amount: int, subject: str, remedy: str = "Send less") -> None:
    """Refuse `subject` if its `amount` is past the named limit."""
    allowed = getattr(limits(), limit)
    if amount > allowed:
        unit = Limits.model_fields[limit].description
        raise LimitExceeded(
            "over_limit",
            f"{subject} comes to {amount:,} {unit}, and the limit is {allowed:,}. "
            f"{remedy}, or raise MERCER_{limit.upper()}.",
        )
