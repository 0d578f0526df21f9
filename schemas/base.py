"""What every record shares."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Deferred, so that quick commands pay only for the records that they use.
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)


def now() -> datetime:
    return datetime.now(UTC)


def is_none(value: object) -> bool:
    """For `Field(exclude_if=...)`, where a format wants a field omitted rather than null."""
    return value is None
