"""The worksheet on which a person rates answers. It leaves out Assay's confidence, which would sway them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from assay.calibration.layout import Escape
from assay.schemas.calibration import Night
from assay.schemas.results import Result
from assay.store import Store

ID_COLUMN = "trace_id"
RATING_COLUMN = "actual_rating"
SCALE = "Rate each answer from 0 (wrong or misleading) to 1 (right, and borne out by its quotes)."

# A spreadsheet set to another delimiter starts a new cell after a semicolon, tab or line break too.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[-=+@＝＋－＠])""")


class Entry(NamedTuple):
    """A row of the worksheet. Its fields are the columns."""

    trace_id: str
    night: str
    category: str
    question: str
    answer: str
    citations: str
    verdicts: str
    actual_rating: str


def entries(store: Store, nights: Sequence[Night]) -> Iterator[Entry]:
    """The finished answers, with the ratings that they have."""
    ratings = store.calibration.ratings()
    for night in nights:
        for trial in (trial for trial in night.trials if trial.case.kind == "answer"):
            result, rating = store.runs.result(trial.trace_id), ratings.get(trial.trace_id)
            if result and result.status == "complete":
                yield _entry(night, trial.case.category, result, f"{rating.value:g}" if rating else "")


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".markdown")


def as_csv(rows: Sequence[Entry]) -> str:
    """With a byte order mark, by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows([Entry._fields, *([_FORMULA.sub(r"\1'", cell) for cell in row] for row in rows)])
    return f"\ufeff{text.getvalue()}"


def as_markdown(rows: Sequence[Entry], escape: Escape) -> str:
    parts = ["# Rating worksheet", f"{SCALE} Then import this file with `assay calibrate rate FILE`."]
    for row in rows:
        parts += [f"## {escape(row.question)}", escape(f"Night: {row.night}. Category: {row.category}.")]
        for title, text in (("Answer", row.answer), ("Citations", row.citations), ("Verdicts", row.verdicts)):
            parts += [f"**{title}**", "\n".join(f"- {escape(line)}" for line in text.splitlines()) or "None."]
        parts += [f"{ID_COLUMN}: {row.trace_id}", f"{RATING_COLUMN}: {row.actual_rating}"]
    return "\n\n".join(parts) + "\n"


def _entry(night: Night, category: str, result: Result, rating: str) -> Entry:
    citations = (f'[{c.number}] {c.byline}, {c.title}, {c.locator}: "{c.raw_excerpt}"' for c in result.citations)
    verdicts = (f"{finding.verdict} ({finding.assay.support}): {finding.content}" for finding in result.findings)
    cited, judged = ("\n".join(" ".join(line.split()) for line in lines) for lines in (citations, verdicts))
    return Entry(result.trace_id, night.name, category, result.question, result.answer, cited, judged, rating)
