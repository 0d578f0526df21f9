"""Calibration's nights, and people's ratings."""

from collections.abc import Sequence

from sqlalchemy import select

from assay.schemas.calibration import Night, Rating
from assay.store.database import Database
from assay.store.tables import nights, ratings


class CalibrationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save_night(self, night: Night) -> None:
        change = {"record": night.model_dump_json()}
        upsert = self._database.insert(nights).on_conflict_do_update(index_elements=["id"], set_=change)
        with self._database.write() as connection:
            connection.execute(upsert, {"id": night.id, "started_at": night.started_at} | change)

    def night(self, night_id: str) -> Night | None:
        with self._database.read() as connection:
            record = connection.scalar(select(nights.c.record).where(nights.c.id == night_id))
        return Night.model_validate_json(record) if record else None

    def nights(self) -> list[Night]:
        """The earliest first."""
        with self._database.read() as connection:
            records = connection.scalars(select(nights.c.record).order_by(nights.c.started_at))
            return [Night.model_validate_json(record) for record in records]

    def rate(self, new: Sequence[Rating]) -> None:
        """Saves all or none. Each takes the place of its answer's earlier rating."""
        with self._database.write() as connection:
            for row in (rating.model_dump() for rating in new):
                upsert = self._database.insert(ratings).on_conflict_do_update(index_elements=["trace_id"], set_=row)
                connection.execute(upsert, row)

    def ratings(self) -> dict[str, Rating]:
        """By the id of the run that gave the answer."""
        with self._database.read() as connection:
            rows = connection.execute(select(ratings)).mappings()
            return {row["trace_id"]: Rating.model_validate(dict(row)) for row in rows}
