"""Reads a JSON Lines corpus, one document a row."""

import json
from typing import Any

from assay.errors import UnreadableFileError
from assay.library.extraction.bibliography import mark_references
from assay.library.extraction.records import Extraction, Metadata, author_names, build_work, find_doi, find_year
from assay.library.extraction.text import one_line
from assay.schemas.sources import Block, Document


class _BadRowError(ValueError):
    pass


def read_corpus(text: str) -> Extraction:
    extraction = Extraction([])
    line_of_id: dict[str, int] = {}
    # Not splitlines(), which also breaks at separators that JSON allows inside strings.
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            document = _document_of(_parse(line))
        except _BadRowError as error:
            extraction.problems.append(f"line {number}: {error}")
            continue
        source_id = document.work.source_id
        if (first := line_of_id.setdefault(source_id, number)) == number:
            extraction.documents.append(document)
        else:
            extraction.problems.append(f"line {number}: duplicate id {source_id!r}, first used on line {first}")
    if not extraction.documents:
        cause = extraction.problems[0] if extraction.problems else "the file is empty"
        raise UnreadableFileError(f'no row can be read ({cause}); write one {{"id": ..., "text": ...}} object a line')
    return extraction


def _parse(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except RecursionError as error:
        raise _BadRowError("nested too deeply") from error
    except ValueError as error:
        raise _BadRowError("not valid JSON") from error
    if not isinstance(row, dict):
        raise _BadRowError("not a JSON object")
    return row


def _document_of(row: dict[str, Any]) -> Document:
    source_id = _id_of(row)
    title = _text_of(row, "title")
    body = _text_of(row, "text")
    abstract = "" if body.strip() else _text_of(row, "abstract")
    paragraphs = [paragraph for paragraph in map(one_line, (body.strip() or abstract).split("\n\n")) if paragraph]
    if not paragraphs:
        raise _BadRowError('no "text" or "abstract"')
    metadata = Metadata(title, author_names(row.get("authors")), find_year(row.get("year")), find_doi(row.get("doi")))
    work = build_work(source_id, metadata, fallback_title=source_id)
    work.abstract_only = bool(abstract)
    return Document(work=work, blocks=mark_references([Block(text=paragraph) for paragraph in paragraphs]))


def _id_of(row: dict[str, Any]) -> str:
    for key in ("id", "_id", "doc_id"):
        if type(row.get(key)) in (str, int) and (source_id := one_line(str(row[key]))):
            return source_id
    raise _BadRowError('no "id", "_id" or "doc_id" that is a string or a whole number')


def _text_of(row: dict[str, Any], key: str) -> str:
    value = row.get(key) or ""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(sentence, str) for sentence in value):
        return " ".join(sentence.strip() for sentence in value)
    raise _BadRowError(f'"{key}" is neither a string nor a list of strings')
