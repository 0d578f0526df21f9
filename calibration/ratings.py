"""Takes in people's ratings. Nothing else makes one: Assay never rates its own answers."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from assay.calibration.worksheet import ID_COLUMN, RATING_COLUMN, is_markdown
from assay.errors import InputError
from assay.runs.user_files import read_text, table_rows
from assay.schemas.calibration import Rating
from assay.store import Store

PROBLEMS_NAMED = 10

_NUMBER = re.compile(r"((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)\s*(%?)")
_MARKDOWN_FIELD = re.compile(rf"\s*({ID_COLUMN}|{RATING_COLUMN})\s*:(.*)", re.IGNORECASE)


class _Cell(NamedTuple):
    place: str
    trace_id: str
    text: str


def parse_rating(text: str) -> float:
    if match := _NUMBER.fullmatch(text.strip().removeprefix("'")):
        value = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
        if value <= 1:
            return round(value, 6)
    raise InputError(f"{text[:40]!r} is not a rating from 0 to 1, such as 0.8 or 80%")


def read_ratings(store: Store, path: Path) -> list[Rating]:
    """Those in a worksheet. Raises an error that names each bad cell."""
    text = read_text(path)
    nights = store.calibration.nights()
    known = {trial.trace_id for night in nights for trial in night.trials if trial.case.kind == "answer"}
    known &= {run.trace_id for run in store.runs.latest() if run.status == "complete"}
    values: dict[str, float] = {}
    problems = []
    for cell in _markdown_cells(text, path) if is_markdown(path) else _csv_cells(text, path):
        if not cell.text:
            continue
        try:
            value = parse_rating(cell.text)
            if cell.trace_id not in known:
                raise InputError(f"no calibration answer here has the {ID_COLUMN} {cell.trace_id[:40]!r}")
            if values.setdefault(cell.trace_id, value) != value:
                raise InputError("the same answer has another rating above")
        except InputError as error:
            problems.append(f"{cell.place}: {error}")
    if problems:
        more = f"; and {len(problems) - PROBLEMS_NAMED} more" * (len(problems) > PROBLEMS_NAMED)
        raise InputError(f"{path}, {'; '.join(problems[:PROBLEMS_NAMED])}{more}. Nothing was changed.")
    return [Rating(trace_id=trace_id, value=value, origin=path.name) for trace_id, value in values.items()]


def save_changed(store: Store, ratings: list[Rating]) -> int:
    stored = {trace_id: rating.value for trace_id, rating in store.calibration.ratings().items()}
    changed = [rating for rating in ratings if stored.get(rating.trace_id) != rating.value]
    store.calibration.rate(changed)
    return len(changed)


def rescue_ratings(store: Store, path: Path) -> int:
    """Saves the ratings in a worksheet that is about to be written over, unless they were given again since."""
    if not path.is_file() or not path.stat().st_size:
        return 0
    try:
        found = read_ratings(store, path)
    except InputError as error:
        raise InputError(f"{error} To keep what is in it, correct it or choose another --output.") from error
    edited_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    newer = {trace_id for trace_id, rating in store.calibration.ratings().items() if rating.rated_at > edited_at}
    return save_changed(store, [rating for rating in found if rating.trace_id not in newer])


def _csv_cells(text: str, path: Path) -> Iterator[_Cell]:
    for row in table_rows(text, path, ID_COLUMN, RATING_COLUMN):
        yield _Cell(f"cell {row.address(RATING_COLUMN)}", row[ID_COLUMN].lower(), row[RATING_COLUMN])


def _markdown_cells(text: str, path: Path) -> Iterator[_Cell]:
    trace_id, is_open = None, False
    for number, line in enumerate(text.split("\n"), 1):
        field = _MARKDOWN_FIELD.fullmatch(line)
        if field and field[1].lower() == ID_COLUMN:
            trace_id, is_open = field[2].strip().lower(), False
        elif field or (is_open and line.strip() and not line.startswith("#")):
            # A rating may be typed on a line below its name.
            written = (field[2] if field else line).strip()
            is_open = not written
            yield _Cell(f"line {number}", trace_id or "", written)
        elif line.strip():
            is_open = False
    if trace_id is None:
        raise InputError(f'{path} is not a worksheet: it has no "{ID_COLUMN}:" line.')
