"""Reads BibTeX and BibLaTeX, as reference managers and search engines write them."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import parse_single_name_into_parts, split_multiple_persons_names
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from assay.schemas.drafts import Reference

# They log what `Bib.problems` reports, with line numbers that are one short.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.ERROR)

_COMMENT_LINE = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_ENTRY_START = re.compile(r"^[ \t]*@\w+\s*(?:[{(]\s*(?P<key>[^\s,=]+)\s*,)?", re.MULTILINE)
_ARXIV_ID = r"(\d{4}\.\d{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[a-z]{2})?/\d{7})(?!\d)"
_NAMED_ARXIV_ID = re.compile(rf"(?:arxiv[:.\s]\s*|arxiv\.org/(?:abs|pdf|html)/|^(?:corr,? )?abs/){_ARXIV_ID}", re.I)
_ARXIV_FIELDS = ("eprint", "arxivid", "doi", "url", "journal", "journaltitle", "volume", "number", "note")
_PREPRINT_SERVER = re.compile(r"(?:arxiv|corr)\b", re.IGNORECASE)
_VENUE_FIELDS = ("journal", "journaltitle", "booktitle", "eventtitle", "school", "institution")
_INHERITED_FIELDS = ("year", "date", "booktitle")

Fields = Mapping[str, str]


@dataclass(frozen=True)
class BibEntry:
    reference: Reference
    files: list[str] = field(default_factory=list)
    """As written, so perhaps relative, or from another computer."""
    venue: str | None = None
    line: int = 1

    @property
    def key(self) -> str:
        return self.reference.key or ""


@dataclass(frozen=True)
class Bib:
    entries: list[BibEntry]
    problems: list[str]


class _BrokenEntryError(Exception):
    pass


def parse_bib(text: str, name: str) -> Bib:
    """A broken entry is reported under `name` and its line, and the rest are read. Of two with a key, the first is."""
    text = _COMMENT_LINE.sub("", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    strings: dict[str, str] = {}
    found: dict[str, tuple[int, Fields]] = {}
    problems: dict[tuple[int, str], str] = {}
    for written in parse_string(text, parse_stack=[]).blocks:
        block = getattr(written, "ignore_error_block", None) or written
        line = (written.start_line or 0) + 1
        try:
            if isinstance(block, model.String):
                strings[block.key.lower()] = _value(block.key, block.value, strings)
            elif isinstance(block, model.Entry):
                if block.key in found:
                    raise _BrokenEntryError(f"repeats the key of line {found[block.key][0]}. Rename or remove one")
                found[block.key] = line, _fields(block, strings)
            elif isinstance(block, model.ParsingFailedBlock | model.ImplicitComment) and _ENTRY_START.search(
                block.raw or ""
            ):
                raise _BrokenEntryError("cannot be read. Check its key, braces and commas")
        except _BrokenEntryError as error:
            start = _ENTRY_START.search(written.raw or "")
            problems[line, (start and start["key"]) or ""] = str(error)
    entries = []
    for key, (line, fields) in found.items():
        parent = found.get(fields.get("crossref", ""), (0, {}))[1]
        try:
            entries.append(_entry(key, line, {n: parent[n] for n in _INHERITED_FIELDS if n in parent} | dict(fields)))
        except _BrokenEntryError as error:
            problems[line, key] = str(error)
    told = [f"{name}:{line}: the entry {f'{key} ' * bool(key)}{why}." for (line, key), why in sorted(problems.items())]
    return Bib(entries, told)


def _fields(entry: model.Entry, strings: Fields) -> Fields:
    if not entry.key:
        raise _BrokenEntryError("has no key. Give it one")
    if not entry.fields:
        raise _BrokenEntryError("has no fields. Give it a title, author and year")
    fields: dict[str, str] = {}
    for each in entry.fields:
        # What comes before the name is a comment at the end of the line above.
        name = each.key.rpartition("\n")[2].strip().lower()
        if value := _value(name, each.value, strings).strip():
            fields.setdefault(name, value)
    return fields


def _value(name: str, written: str, strings: Fields) -> str:
    """Joins `"a" # {b} # c`, which bibtexparser leaves as it is."""
    parts = []
    for part in map(str.strip, _concatenated(written)):
        if part[:1] + part[-1:] in ("{}", '""'):
            parts.append(part[1:-1])
        elif re.search(r'[{}"=]', part):
            raise _BrokenEntryError(f"cannot be read after its {name}. Check the braces and the comma there")
        else:
            parts.append(strings.get(part.lower(), part))
    return "".join(parts)


def _concatenated(written: str) -> Iterator[str]:
    depth, quoted, start = 0, False, 0
    for token in re.finditer(r'\\.|[{}"#=%]', written):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        quoted ^= token[0] == '"' and not depth
        if depth or quoted or token[0] not in "#=%":
            continue
        if token[0] == "=":  # The next field, with no comma before it.
            yield "="
        yield written[start : token.start()]
        if token[0] == "%":
            return
        start = token.end()
    yield written[start:]


def _entry(key: str, line: int, fields: Fields) -> BibEntry:
    names, more = _names(fields.get("author") or fields.get("editor", ""))
    title = _plain(fields.get("title", "")) or None
    dated = re.search(r"(?<!\d)\d{4}(?!\d)", f"{fields.get('year', '')} {fields.get('date', '')}")
    year = int(dated[0]) if dated else None
    surnames = [surname for _, surname in names]
    who = f"{surnames[0]} et al." if names and (more or len(names) > 2) else " and ".join(surnames) or title or key
    url = _search(r"https?://[^\s{}]+", fields, "url", "howpublished", "note")
    doi = _search(r"\b10\.\d{4,9}/[^\s{}]+", fields, "doi") or _search(r"(?<=doi\.org/)10\.[^\s{}?#]+", fields, "url")
    reference = Reference(
        marker=f"{who} ({year or 'n.d.'})",
        key=key,
        authors=[f"{given} {surname}".strip() for given, surname in names],
        year=year,
        title=title,
        arxiv_id=_arxiv_id(fields),
        doi=doi and unquote(doi).rstrip(".,;").lower(),
        url=url,
    )
    venues = (_plain(fields[name]) for name in _VENUE_FIELDS if name in fields)
    venue = next((venue for venue in venues if not _PREPRINT_SERVER.match(venue)), None)
    return BibEntry(reference, _files(fields.get("file") or fields.get("pdf", "")), venue, line)


def _names(written: str) -> tuple[list[tuple[str, str]], bool]:
    """Given names and surnames, and whether the list is cut short."""
    whole = " ".join(written.split())
    listed = re.sub(r"(?: and others|,?(?: and)? et\.?[ ~]al\.?)$", "", whole)
    names = []
    for name in split_multiple_persons_names(listed):
        if "family=" in name:  # BibLaTeX's extended form
            said = {part.strip(): value for part, value in re.findall(r"([^,=]+)=([^,]*)", name)}
            name = f"{said.get('prefix', '')} {said.get('family', '')}, {said.get('given', '')}"
        parts = parse_single_name_into_parts(name, strict=False)
        if surname := _plain(" ".join([*parts.von, *parts.last])):
            names.append((_plain(" ".join(parts.first)), surname))
    return names, listed != whole


def _arxiv_id(fields: Fields) -> str | None:
    archive = fields.get("archiveprefix") or fields.get("eprinttype") or "arxiv"
    bare = re.match(_ARXIV_ID, fields.get("eprint", ""), re.IGNORECASE) if "arxiv" in archive.lower() else None
    named = (_NAMED_ARXIV_ID.search(_verbatim(fields.get(name, ""))) for name in (*_ARXIV_FIELDS, "howpublished"))
    match = bare or next(filter(None, named), None)
    return re.sub(r"\.[a-z]{2}/", "/", match[1].lower()) if match else None


def _search(pattern: str, fields: Fields, *names: str) -> str | None:
    match = re.search(pattern, " ".join(_verbatim(fields.get(name, "")) for name in names))
    return match[0] if match else None


def _files(written: str) -> list[str]:
    """Each is a path (Better BibTeX), or `description:path:type` (Zotero, JabRef, Mendeley)."""
    paths = []
    for attachment in re.split(r"(?<!\\);", re.sub(r"\s*\n\s*", " ", written).replace(r"$\backslash$", "\\")):
        parts = re.split(r"(?<!\\):(?!\\\\|[\\/])|(?<!\\)(?<!^[A-Za-z])(?<!:[A-Za-z]):", attachment.strip())
        path = parts[1] if len(parts) > 2 else ":".join(parts).removeprefix(":")
        path = re.sub(r"\{\\[^{}]*(?:\{[^{}]*\})?\}", lambda accent: _plain(accent[0]), path)
        path = re.sub(r"\\([\\:;_&%#${}])", r"\1", path)
        if path and not re.match(r"https?:", path):
            paths.append(path)
    return paths


def _verbatim(written: str) -> str:
    """An address or id, less the escapes that some programs put in it."""
    return re.sub(r"\{\\([_&%#~])\}|\\([_&%#~])(?:\{\})?", r"\1\2", written).replace("{arXiv}", "arXiv")


def _converter() -> LatexNodes2Text:
    context = get_default_latex_context_db()
    styles = [MacroTextSpec(name, discard=False) for name in ("texttt", "textsf", "textup", "textmd", "mbox")]
    logos = [MacroTextSpec(name, name) for name in ("TeX", "LaTeX", "BibTeX")]
    context.add_context_category("bibliography", macros=[*styles, *logos], prepend=True)
    return LatexNodes2Text(latex_context=context)


_LATEX = _converter()


def _plain(latex: str) -> str:
    if re.search(r"[\\{}$~`']|--", latex):
        try:
            latex = _LATEX.latex_to_text(re.sub(r"(?<!\\)([%&#])", r"\\\1", latex))
        except Exception as error:  # pylatexenc has no error of its own for a command that lacks its arguments.
            raise _BrokenEntryError("has LaTeX that cannot be read. Check its commands") from error
    # \'{\i} comes as a dotless i and an accent, which do not compose.
    text = re.sub("\u0131(?=[\u0300-\u036f])", "i", " ".join(latex.split()))
    return unicodedata.normalize("NFC", "".join(filter(str.isprintable, text)))
