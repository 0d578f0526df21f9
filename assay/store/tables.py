"""The current schema. A change here needs a migration; a test compares the two."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite forgets time zones, so every database gets naive UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()

snapshots = Table(
    "snapshots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("source_id", Text, nullable=False, index=True),
    Column("content_hash", Text, nullable=False),
    Column("work", JSON, nullable=False),
    Column("abbreviations", JSON, nullable=False),
    Column("layout", JSON, nullable=False),
    Column("text", Text, nullable=False),
)

collections = Table(
    "collections",
    metadata,
    Column("name", Text, primary_key=True),
    # Changes with the holdings, so that a vector index can tell that it is behind.
    Column("revision", Text, nullable=False),
)

holdings = Table(
    "holdings",
    metadata,
    Column("collection", ForeignKey("collections.name"), primary_key=True),
    Column("source_id", Text, primary_key=True),
    Column("snapshot_id", ForeignKey("snapshots.id"), nullable=False, index=True),
    Column("origin", Text, nullable=False),
    Column("path", Text),
    Column("file_hash", Text),
    Column("added_at", UtcTime, nullable=False),
)

citation_keys = Table(
    "citation_keys",
    metadata,
    Column("collection", ForeignKey("collections.name"), primary_key=True),
    Column("key", Text, primary_key=True),
    # No foreign key: a key outlives the holding that a newer version replaces.
    Column("source_id", Text, nullable=False),
)

passages = Table(
    "passages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False),
    Column("embedder", Text, nullable=False),
    Column("snapshot_id", ForeignKey("snapshots.id"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("section", Text),
    Column("page", Integer),
    Column("start", Integer, nullable=False),
    Column("text", Text, nullable=False),
    Column("header", Text, nullable=False),
    Column("keywords", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    UniqueConstraint("key", "embedder", name="uq_passages_key"),
    Index("ix_passages_snapshot", "snapshot_id", "embedder", "key"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("error", Text),
    Column("result", Text),
    Column("night_id", Text, index=True),
    Column("category", Text),
)

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("key", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("record", Text, nullable=False),
    UniqueConstraint("run_id", "key", name="uq_events_key"),
)

memos = Table(
    "memos",
    metadata,
    # A run's id, or the name of a cache that all runs share.
    Column("scope", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("stored_at", UtcTime, nullable=False),
)

findings = Table(
    "findings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("content", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("verdict", Text),
    Column("attempted_at", UtcTime),
    Column("record", Text, nullable=False),
    Column("release", Text),
    Column("lease_owner", Text),
    Column("lease_expires", UtcTime),
    Column("supersedes", Text, index=True, unique=True),
)

# An imported record keeps its id, so one finding can belong to several runs.
run_findings = Table(
    "run_findings",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("finding_id", ForeignKey("findings.id"), nullable=False, index=True),
)

cited_snapshots = Table(
    "cited_snapshots",
    metadata,
    Column("snapshot_id", ForeignKey("snapshots.id"), primary_key=True),
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
)

ledger = Table(
    "ledger",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False, index=True),
    Column("step", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("input_tokens", Integer, nullable=False),
    Column("cache_write_tokens", Integer, nullable=False),
    Column("cache_read_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    # Null when the model has no price.
    Column("cost_usd", Double),
)

nights = Table(
    "nights",
    metadata,
    Column("id", Text, primary_key=True),
    Column("started_at", UtcTime, nullable=False),
    Column("record", Text, nullable=False),
)

ratings = Table(
    "ratings",
    metadata,
    Column("trace_id", ForeignKey("runs.id"), primary_key=True),
    Column("value", Double, nullable=False),
    Column("origin", Text, nullable=False),
    Column("rated_at", UtcTime, nullable=False),
)
