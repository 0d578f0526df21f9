"""Reads a JSON Lines corpus, one document a row."""

import json
from collections.abc import Iterator
from typing import Any

from assay.errors import UnreadableFileError
from assay.library.extraction.bibliography import mark_references
from assay.library.extraction.records import Extraction, Metadata, author_names, build_work, find_doi, find_year
from assay.library.extraction.text import clean, one_line
from assay.schemas.sources import Block, Document


class _BadRowError(ValueError):
    pass


def read_corpus(text: str) -> Extraction:
    extraction = Extraction([])
    place_of_id: dict[str, str] = {}
    for place, row in _rows(text):
        try:
            document = _document_of(_fields(row))
        except _BadRowError as error:
            extraction.problems.append(f"{place}: {error}")
            continue
        source_id = document.work.source_id
        if (first := place_of_id.setdefault(source_id, place)) == place:
            extraction.documents.append(document)
        else:
            extraction.problems.append(f"{place}: duplicate id {source_id!r}, first used on {first}")
    if not extraction.documents:
        cause = extraction.problems[0] if extraction.problems else "the file is empty"
        raise UnreadableFileError(f'no row can be read ({cause}); write one {{"id": ..., "text": ...}} object a line')
    return extraction


def _rows(text: str) -> Iterator[tuple[str, object]]:
    """Each row's place and value, from one JSON array or else from the lines."""
    if text.lstrip().startswith("[") and isinstance(items := _parse(text), list):
        yield from ((f"item {number}", item) for number, item in enumerate(items, start=1))
        return
    # Not splitlines(), which also breaks at separators that JSON allows inside strings.
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield f"line {number}", _parse(line.rstrip().removesuffix(","))


def _parse(text: str) -> object:
    """The value, or the error, so that one bad line does not end the rest."""
    try:
        return json.loads(text)
    except RecursionError:
        return _BadRowError("nested too deeply")
    except ValueError:
        return _BadRowError("not valid JSON")


def _fields(row: object) -> dict[str, Any]:
    if isinstance(row, _BadRowError):
        raise row
    if not isinstance(row, dict):
        raise _BadRowError("not a JSON object")
    return {key.lower(): value for key, value in row.items()} | row


def _document_of(row: dict[str, Any]) -> Document:
    source_id = _id_of(row)
    title = _text_of(row, "title")
    body = _text_of(row, "text")
    abstract = "" if body.strip() else _text_of(row, "abstract")
    paragraphs = list(filter(None, map(one_line, clean(body.strip() or abstract).split("\n\n"))))
    if not paragraphs:
        raise _BadRowError('no "text" or "abstract"')
    metadata = Metadata(title, author_names(row.get("authors")), find_year(row.get("year")), find_doi(row.get("doi")))
    work = build_work(source_id, metadata, fallback_title=source_id)
    work.abstract_only = bool(abstract)
    return Document(work=work, blocks=mark_references([Block(text=paragraph) for paragraph in paragraphs]))


def _id_of(row: dict[str, Any]) -> str:
    for key in ("id", "_id", "doc_id"):
        value = row.get(key)
        # Data frames write 7 as 7.0. Beyond 2**53 a float may already have lost the id's last digits.
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            value = int(value)
        if type(value) in (str, int) and (source_id := one_line(str(value))):
            return source_id
    raise _BadRowError('no "id", "_id" or "doc_id" that is a string or a whole number')


def _text_of(row: dict[str, Any], key: str) -> str:
    value = row.get(key) or ""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(sentence, str) for sentence in value):
        return " ".join(sentence.strip() for sentence in value)
    raise _BadRowError(f'"{key}" is neither a string nor a list of strings')
