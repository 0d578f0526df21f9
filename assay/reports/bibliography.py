"""Works as BibTeX and RIS, for a reference manager."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from urllib.parse import quote

from assay.reports.escaping import one_line
from assay.reports.references import cautions, link
from assay.schemas.sources import Work, surname

_USABLE_KEY = re.compile(r"[\w!$&*+./:;?@'-]+")
_MEETING = re.compile(r"proceedings|conference|workshop|symposium", re.IGNORECASE)
_SMALL_WORDS = {"a", "an", "the", "on", "of", "in", "to", "is", "are", "do", "does"}
_GIVEN_THEN_FAMILY = re.compile(r"([^,]+?) ((?:[a-z]+ )*(?![JS]r\b)[^\s,]+)")
_VENUE_FIELDS = {"article": "journal", "inproceedings": "booktitle", "misc": "howpublished"}
_RIS_TYPES = {"article": "JOUR", "inproceedings": "CPAPER", "misc": "GEN"}
# BibTeX counts a brace even after a backslash, so braces go by name.
_NAMED = {"\\": "backslash", "{": "braceleft", "}": "braceright", "~": "asciitilde", "^": "asciicircum"}
_NAMED |= {"<": "less", ">": "greater", "|": "bar"}
_TEX = str.maketrans({mark: f"\\{mark}" for mark in "&%$#_"} | {m: f"{{\\text{name}}}" for m, name in _NAMED.items()})


def bibtex(works: Sequence[Work], own_keys: Mapping[str, str]) -> str:
    """`own_keys` maps the user's citation keys to source ids."""
    return "\n".join(_bibtex_entry(key, work) for key, work in _keyed(works, own_keys))


def ris(works: Sequence[Work], own_keys: Mapping[str, str]) -> str:
    return "\n".join(_ris_entry(key, work) for key, work in _keyed(works, own_keys))


def _keyed(works: Sequence[Work], own_keys: Mapping[str, str]) -> Iterator[tuple[str, Work]]:
    """BibTeX ignores a key's case. A new key is none of the user's, since the file may be used beside theirs."""
    used: set[str] = set()
    reserved = {key.casefold() for key in own_keys}
    for work in works:
        own = (key for key, source_id in own_keys.items() if source_id == work.source_id and _USABLE_KEY.fullmatch(key))
        new = (key for key in _new_keys(work) if key not in reserved)
        key = next(key for key in chain(own, new) if key.casefold() not in used)
        used.add(key.casefold())
        yield key, work


def _new_keys(work: Work) -> Iterator[str]:
    """Such as devlin2018bert, then devlin2018bert-2."""
    author = "".join(_words(surname(work.authors[0]))) if work.authors else ""
    word = next((word for word in _words(work.title) if word not in _SMALL_WORDS), "")
    stem = f"{author}{work.year or ''}{word}" or "source"
    return chain([stem], (f"{stem}-{number}" for number in count(2)))


def _words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())


def _kind(work: Work) -> str:
    if not work.venue or (work.source == "web" and not work.doi):
        return "misc"
    return "inproceedings" if _MEETING.search(work.venue) else "article"


def _note(work: Work) -> str:
    version = [f"Version read: {work.version}."] if work.version else []
    return " ".join(version + cautions(work))


def _bibtex_entry(key: str, work: Work) -> str:
    kind = _kind(work)
    fields = {
        "author": " and ".join(map(_tex_name, work.authors)),
        "title": f"{{{_tex(work.title)}}}",  # The inner braces keep its capitals.
        "year": work.year,
        _VENUE_FIELDS[kind]: _tex(work.venue or ""),
        "eprint": work.arxiv_id and _verbatim(work.arxiv_id + (work.version or "")),
        "archiveprefix": work.arxiv_id and "arXiv",
        "doi": work.doi and _verbatim(work.doi),
        "url": link(work),
        "note": _tex(_note(work)),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


def _tex(text: str) -> str:
    return one_line(text).translate(_TEX)


def _tex_name(author: str) -> str:
    """Braces keep a name whole that BibTeX would split or refuse."""
    name = _tex(author).strip(", ")
    return f"{{{name}}}" if name.count(",") > 1 or {"and", "others"} & set(name.lower().split()) else name


def _verbatim(identifier: str) -> str:
    """Styles print these fields as they stand, so they take percent-escapes and not TeX's."""
    return quote(identifier, safe="/:;()<>[]+")


def _ris_entry(key: str, work: Work) -> str:
    kind = _kind(work)
    fields = [
        ("TY", "ELEC" if kind == "misc" and work.source == "web" else _RIS_TYPES[kind]),
        ("ID", key),
        *(("AU", _family_first(author)) for author in work.authors),
        ("TI", work.title),
        ("PY", work.year),
        ("T2", work.venue),
        ("ET", work.version),
        ("AN", work.arxiv_id and f"arXiv:{work.arxiv_id}{work.version or ''}"),
        ("DO", work.doi),
        ("UR", link(work)),
        ("N1", _note(work)),
    ]
    return "".join(f"{tag}  - {one_line(str(value))}\n" for tag, value in fields if value) + "ER  - \n"


def _family_first(author: str) -> str:
    name = _GIVEN_THEN_FAMILY.fullmatch(author)
    return f"{name[2]}, {name[1]}" if name and " and " not in author else author
