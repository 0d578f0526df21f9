"""Calibration's nights, the runs that they make, and people's ratings of the answers."""

from alembic import op
from sqlalchemy import Column, DateTime, Double, ForeignKey, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runs", Column("night_id", Text))
    op.add_column("runs", Column("category", Text))
    op.create_index("ix_runs_night_id", "runs", ["night_id"])
    op.create_table(
        "nights",
        Column("id", Text, primary_key=True),
        Column("started_at", DateTime, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "ratings",
        Column("trace_id", Text, ForeignKey("runs.id"), primary_key=True),
        Column("value", Double, nullable=False),
        Column("origin", Text, nullable=False),
        Column("rated_at", DateTime, nullable=False),
    )
