"""What a night can ask: the packaged sets, and the user's own files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

from assay.calibration.matching import folded
from assay.errors import InputError
from assay.runs.inputs import checked_text
from assay.runs.user_files import json_rows, numbered_lines, read_text, table_rows
from assay.schemas.calibration import UNCATEGORISED, Case, CaseSet, SetName
from assay.schemas.findings import Verdict

EXAMPLE_NOTES = Path(__file__).parent / "notes"
UNANSWERABLE = "unanswerable"

_PACKAGED = Path(__file__).parent / "sets"
_VERDICTS: dict[str, Verdict] = {
    **{verdict: verdict for verdict in get_args(Verdict)},
    **dict.fromkeys(("true", "support", "supports", "supported"), "survived"),
    **dict.fromkeys(("false", "contradict", "contradicts", "refutes", "refuted"), "falsified"),
}

Fields = dict[str, Any]


def chosen_set(name: SetName, questions: str | Path | None, claims: str | Path | None) -> CaseSet | None:
    """None when the choice depends on what can be searched."""
    if not (questions or claims):
        return {"standard": standard_set(), "regression": regression_set()}.get(name)
    if name != "auto":
        raise InputError(f"Give either the {name} set or files of your own.")
    return own_set(*(Path(path).expanduser() if path else None for path in (questions, claims)))


def standard_set() -> CaseSet:
    return CaseSet(name="standard", cases=_packaged("standard"))


def regression_set() -> CaseSet:
    return CaseSet(name="regression", cases=_packaged("regression"), is_regression=True)


def own_set(questions: Path | None, claims: Path | None) -> CaseSet:
    """Raises an error that names the first line that cannot be used."""
    cases: dict[str, Case] = {}
    notes = []
    for path, field, read in ((questions, "question", _question), (claims, "claim", _claim)):
        if path is None:
            continue
        rows = [(place, read(fields, place, path.name)) for place, fields in _records(path, field)]
        usable = [(place, case) for place, case in rows if case]
        if not usable:
            raise InputError(f"{path} holds no {'labelled ' * bool(rows)}{field}s. Write one a line.")
        if unlabelled := len(rows) - len(usable):
            notes.append(f"Claims of {path.name} left out, as their evidence is missing or mixed: {unlabelled}.")
        for place, case in usable:
            first = cases.setdefault(f"{field} {case.text}", case)
            if (first.answers, first.verdict) != (case.answers, case.verdict):
                raise InputError(f"{place} repeats an earlier {field} with another label. Keep one of them.")
    name = " + ".join(path.name for path in (questions, claims) if path)
    return CaseSet(name=name, cases=list(cases.values()), notes=notes)


def _packaged(name: str) -> list[Case]:
    path = _PACKAGED / f"{name}.jsonl"
    origin = f"the {name} set, model-labelled"
    return [Case.model_validate(fields | {"origin": origin}) for _, fields in _records(path, "text")]


def _records(path: Path, field: str) -> Iterator[tuple[str, Fields]]:
    text, suffix = read_text(path), path.suffix.lower()
    rows: Iterable[tuple[str, object]]
    if suffix in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith('{"'):
        rows = json_rows(text, path)
    elif suffix in (".csv", ".tsv"):
        rows = (
            (f"{path}, row {row.number}", {name: row[name] for name in row.header})
            for row in table_rows(text, path, field)
        )
    else:
        rows = ((f"{path}, line {number}", {field: line}) for number, line in numbered_lines(text))
    for place, row in rows:
        if not isinstance(row, dict) or not isinstance(row.get(field), str):
            raise InputError(f'{place} has no "{field}" field with text in it.')
        yield place, row


def _question(fields: Fields, place: str, origin: str) -> Case | None:
    text = checked_text(fields["question"], f"{place}: the question")
    answers = _answers(fields.get("answers", fields.get("answer")), place)
    return Case(kind="answer", text=text, category=_category(fields), origin=origin, answers=answers)


def _answers(given: object, place: str) -> list[str] | None:
    """A list, or one cell with | between the strings. An empty list means unanswerable; an empty cell, unknown."""
    if given is None or given == "":
        return None
    answers = given.split("|") if isinstance(given, str) else given
    if not isinstance(answers, list) or not all(isinstance(answer, str) and folded(answer) for answer in answers):
        raise InputError(f'{place}: "answers" must be strings with letters or digits, in a list or with | between.')
    return [] if list(map(folded, answers)) == [UNANSWERABLE] else [answer.strip() for answer in answers]


def _claim(fields: Fields, place: str, origin: str) -> Case | None:
    text = checked_text(fields["claim"], f"{place}: the claim")
    verdicts = {_verdict(label, place) for label in _labels(fields, place)}
    if len(verdicts) != 1:
        return None
    return Case(kind="claim", text=text, category=_category(fields), origin=origin, verdict=verdicts.pop())


def _labels(fields: Fields, place: str) -> list[object]:
    """The row's own label, or those of SciFact's evidence."""
    for name in ("expected", "label"):
        if name in fields:
            return [fields[name]]
    try:
        return [rationale["label"] for rationales in fields["evidence"].values() for rationale in rationales]
    except (KeyError, TypeError, AttributeError):
        raise InputError(f'{place} has no label. Give it "expected", or SciFact\'s "evidence".') from None


def _verdict(label: object, place: str) -> Verdict:
    if verdict := _VERDICTS.get(str(label).strip().lower()):
        return verdict
    raise InputError(f"{place}: {label!r} is not a label. Use true, false, {', '.join(get_args(Verdict))}.")


def _category(fields: Fields) -> str:
    return (
        " ".join(str(fields.get("category") or fields.get("kind") or "").lower().split()).rstrip(".") or UNCATEGORISED
    )
