"""A finding can supersede another, and only one can."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("findings", Column("supersedes", Text))
    op.create_index("ix_findings_supersedes", "findings", ["supersedes"], unique=True)
    op.create_index("ix_run_findings_finding_id", "run_findings", ["finding_id"])
