"""The library, runs and findings."""

from alembic import op
from sqlalchemy import JSON, Column, DateTime, ForeignKey, Integer, LargeBinary, Text, UniqueConstraint

revision = "0001"
down_revision = None

SQLITE = [
    """CREATE VIRTUAL TABLE passage_words USING fts5(
        keywords, content='passages', content_rowid='id', tokenize='porter unicode61 remove_diacritics 2')""",
    """CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_words(rowid, keywords) VALUES (new.id, new.keywords); END""",
    """CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
        INSERT INTO passage_words(passage_words, rowid, keywords) VALUES ('delete', old.id, old.keywords); END""",
    """CREATE TRIGGER verdict_is_final BEFORE UPDATE OF id, content, verdict, attempted_at, record ON findings
        WHEN old.attempted_at IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a stamped verdict is final'); END""",
    """CREATE TRIGGER verdict_is_kept BEFORE DELETE ON findings
        WHEN old.attempted_at IS NOT NULL BEGIN SELECT RAISE(ABORT, 'a stamped verdict is final'); END""",
    # REPLACE deletes without firing the trigger above.
    """CREATE TRIGGER verdict_is_not_replaced BEFORE INSERT ON findings
        WHEN EXISTS (SELECT 1 FROM findings WHERE id = new.id AND attempted_at IS NOT NULL)
        BEGIN SELECT RAISE(ABORT, 'a stamped verdict is final'); END""",
]
POSTGRESQL = [
    "ALTER TABLE passages ADD COLUMN words tsvector GENERATED ALWAYS AS (to_tsvector('english', keywords)) STORED",
    "CREATE INDEX passage_words ON passages USING gin (words)",
    """CREATE FUNCTION refuse_verdict_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        RAISE integrity_constraint_violation USING MESSAGE = 'a stamped verdict is final'; END $$""",
    """CREATE TRIGGER verdict_is_final BEFORE DELETE OR UPDATE OF id, content, verdict, attempted_at, record
        ON findings FOR EACH ROW WHEN (old.attempted_at IS NOT NULL) EXECUTE FUNCTION refuse_verdict_change()""",
]


def upgrade() -> None:
    _create_library()
    _create_runs()
    _create_findings()
    for statement in SQLITE if op.get_bind().dialect.name == "sqlite" else POSTGRESQL:
        op.execute(statement)


def _create_library() -> None:
    op.create_table(
        "snapshots",
        Column("id", Text, primary_key=True),
        Column("source_id", Text, nullable=False, index=True),
        Column("content_hash", Text, nullable=False),
        Column("work", JSON, nullable=False),
        Column("abbreviations", JSON, nullable=False),
        Column("layout", JSON, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table("collections", Column("name", Text, primary_key=True), Column("revision", Text, nullable=False))
    op.create_table(
        "holdings",
        Column("collection", Text, ForeignKey("collections.name"), primary_key=True),
        Column("source_id", Text, primary_key=True),
        Column("snapshot_id", Text, ForeignKey("snapshots.id"), nullable=False, index=True),
        Column("origin", Text, nullable=False),
        Column("path", Text),
        Column("file_hash", Text),
        Column("added_at", DateTime, nullable=False),
    )
    op.create_table(
        "passages",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False),
        Column("embedder", Text, nullable=False),
        Column("snapshot_id", Text, ForeignKey("snapshots.id"), nullable=False),
        Column("kind", Text, nullable=False),
        Column("section", Text),
        Column("page", Integer),
        Column("start", Integer, nullable=False),
        Column("text", Text, nullable=False),
        Column("header", Text, nullable=False),
        Column("keywords", Text, nullable=False),
        Column("vector", LargeBinary, nullable=False),
        UniqueConstraint("key", "embedder", name="uq_passages_key"),
    )
    op.create_index("ix_passages_snapshot", "passages", ["snapshot_id", "embedder", "key"])


def _create_runs() -> None:
    op.create_table(
        "runs",
        Column("id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("request", JSON, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("error", Text),
        Column("result", Text),
    )
    op.create_table(
        "events",
        Column("id", Integer, primary_key=True),
        Column("run_id", Text, ForeignKey("runs.id"), nullable=False),
        Column("key", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("record", Text, nullable=False),
        UniqueConstraint("run_id", "key", name="uq_events_key"),
    )
    op.create_table(
        "memos",
        Column("scope", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("value", Text, nullable=False),
        Column("stored_at", DateTime, nullable=False),
    )


def _create_findings() -> None:
    op.create_table(
        "findings",
        Column("id", Text, primary_key=True),
        Column("run_id", Text, ForeignKey("runs.id"), nullable=False),
        Column("content", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("verdict", Text),
        Column("attempted_at", DateTime),
        Column("record", Text, nullable=False),
        Column("release", Text),
        Column("lease_owner", Text),
        Column("lease_expires", DateTime),
    )
    op.create_table(
        "run_findings",
        Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("finding_id", Text, ForeignKey("findings.id"), nullable=False),
    )
    op.create_table(
        "cited_snapshots",
        Column("snapshot_id", Text, ForeignKey("snapshots.id"), primary_key=True),
        Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
    )
