"""The keys by which the user's bibliography cites the sources."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "citation_keys",
        Column("collection", Text, ForeignKey("collections.name"), primary_key=True),
        Column("key", Text, primary_key=True),
        Column("source_id", Text, nullable=False),
    )
