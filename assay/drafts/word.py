"""Reads a Word draft as it stands with every tracked change accepted."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import nsmap, qn
from lxml import etree
from lxml.etree import _Element as Element

from assay.drafts.csl import field_references
from assay.drafts.outline import Cite, Outline, Paragraph, Piece, note_key
from assay.errors import UnreadableFileError
from assay.library.extraction.bibliography import BIBLIOGRAPHY_HEADING
from assay.library.extraction.limits import MAX_FILE_BYTES, check_size
from assay.schemas.drafts import Place, Reference

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "drawing", "pict", "object", "AlternateContent", "oMathPara"}
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"(.+?)"')
_OFF = ("0", "false", "off")


@dataclass
class _Field:
    code: str = ""
    is_shown: bool = False
    works: tuple[Reference, ...] = ()

    def show(self) -> None:
        self.is_shown, self.works = True, field_references(self.code)


def read_word(data: bytes, name: str) -> Outline:
    if data.startswith(_OLD_OR_ENCRYPTED):
        raise UnreadableFileError("the file is an old .doc or has a password; save it as a .docx without one")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), MAX_FILE_BYTES)
        return _Reader(docx.Document(io.BytesIO(data)), name).read()
    except (zipfile.BadZipFile, zlib.error, OpcError, etree.XMLSyntaxError, KeyError, ValueError) as error:
        raise UnreadableFileError("the file is damaged or is no Word document; save it again as .docx") from error


class _Reader:
    def __init__(self, document: Any, name: str) -> None:
        self._document, self._name = document, name
        related = (relation for relation in document.part.rels.values() if not relation.is_external)
        self._parts = {relation.reltype.rpartition("/")[2]: relation.target_part for relation in related}
        self._styles = {style.get(qn("w:styleId")): style for style in document.styles.element}
        self._numbering = self._root_of("numbering")
        self._note_roots = {kind: self._root_of(f"{kind}s") for kind in ("footnote", "endnote")}
        self._counts: Counter[str] = Counter()
        self._fields: list[_Field] = []
        self._notes: list[Paragraph] = []
        self._outline = Outline()

    def read(self) -> Outline:
        paragraphs, in_references = self._outline.paragraphs, False
        carried: list[Piece] = []
        for element in _find(self._document.element.body, "(.//w:p | .//w:tr)[not(ancestor::w:p | ancestor::w:tr)]"):
            # Word sets its own numbered bibliography as a table.
            if _tag(element) == "tr" and not in_references:
                continue
            place = Place(file=self._name, paragraph=len(paragraphs) + 1)
            pieces = carried + list(self._pieces(element, place, self._document.part))
            carried = pieces if _find(element, "w:pPr/w:rPr/w:del | w:pPr/w:rPr/w:moveFrom") else []
            if not carried and not Paragraph(pieces).is_empty:
                paragraphs.append(paragraph := self._paragraph(element, pieces))
                is_opening = bool(BIBLIOGRAPHY_HEADING.fullmatch(paragraph.text))
                in_references = is_opening or (in_references and paragraph.kind != "heading")
        paragraphs += [Paragraph(carried), *self._notes]
        return self._outline

    def _paragraph(self, element: Element, pieces: list[Piece]) -> Paragraph:
        formats = [element, *self._style_chain(_value(element, "w:pPr/w:pStyle"))]
        styles = " ".join(_value(style, "w:name") for style in formats).lower()
        if styles.split()[:1] == ["title"]:
            self._outline.title = self._outline.title or Paragraph(pieces).text
            return Paragraph(pieces, "heading", 1)
        if heading := re.search(r"\bheading ([1-9])", styles):
            return Paragraph(pieces, "heading", int(heading[1]))
        if re.search(r"\b(?:caption|subtitle|toc \d|source code|author|date)\b", styles):
            return Paragraph(pieces, "front")
        return Paragraph(pieces, "reference" if "bibliography" in styles else "text", label=self._number(formats))

    def _style_chain(self, style_id: str) -> list[Element]:
        chain: list[Element] = []
        while (style := self._styles.get(style_id)) is not None and style not in chain:
            chain.append(style)
            style_id = _value(style, "w:basedOn")
        return chain

    def _number(self, formats: list[Element]) -> str | None:
        """The number that Word shows before an item of a top-level list."""
        listing = next(filter(None, (_value(each, "w:pPr/w:numPr/w:numId") for each in formats)), "")
        if self._numbering is None or not listing.isdigit() or _value(formats[0], "w:pPr/w:numPr/w:ilvl") > "0":
            return None
        instance = f"w:num[@w:numId={listing}]"
        level = f"w:abstractNum[@w:abstractNumId=../{instance}/w:abstractNumId/@w:val]/w:lvl[@w:ilvl=0]"
        if _value(self._numbering, f"{level}/w:numFmt") != "decimal":
            return None
        restart = _value(self._numbering, f"{instance}/w:lvlOverride[@w:ilvl=0]/w:startOverride")
        self._counts[listing] += 1
        return str(int(restart or _value(self._numbering, f"{level}/w:start") or 1) + self._counts[listing] - 1)

    def _pieces(self, parent: Element, place: Place, part: Any) -> Iterator[Piece]:
        for element in parent.iterchildren(etree.Element):
            tag = _tag(element)
            if tag in _UNSEEN or (tag == "r" and _is_on(element, "vanish")):
                continue
            if tag == "t" or tag in _CHARACTERS:
                yield from self._shown(_CHARACTERS.get(tag) or _raised(element), place)
            elif tag == "oMath":
                yield Piece("".join(_find(element, ".//m:t/text()")), place, literal=True)
            elif tag in ("fldChar", "instrText"):
                self._follow_field(element)
            elif tag in ("footnoteReference", "endnoteReference"):
                yield self._note(tag.removesuffix("Reference"), element.get(qn("w:id")), place)
            elif code := _code_of(element, part):
                self._fields.append(field := _Field(code))
                field.show()
                yield from self._pieces(element, place, part)
                self._fields = [other for other in self._fields if other is not field]
            else:
                yield from self._pieces(element, place, part)
                if tag == "p":
                    yield Piece(" ", place)

    def _shown(self, text: str, place: Place) -> Iterator[Piece]:
        if all(field.is_shown for field in self._fields):
            links = (found[1] for field in self._fields if (found := _HYPERLINK.match(field.code)))
            works = tuple(work for field in self._fields for work in field.works)
            yield Piece(text, place, link=next(links, None), works=works)

    def _follow_field(self, element: Element) -> None:
        step = element.get(qn("w:fldCharType"))
        if step == "begin":
            self._fields.append(_Field())
        elif self._fields and step == "separate":
            self._fields[-1].show()
        elif self._fields and step == "end":
            self._fields.pop()
        elif self._fields:
            self._fields[-1].code += element.text or ""

    def _note(self, kind: str, identifier: str, place: Place) -> Piece:
        key, root = note_key(len(self._notes) + 1), self._note_roots[kind]
        notes = [note for note in ([] if root is None else root) if note.get(qn("w:id")) == identifier]
        pieces = [piece for note in notes for piece in self._pieces(note, place, self._parts[f"{kind}s"])]
        self._notes.append(Paragraph(pieces, "note", label=key))
        return Piece("", place, cite=Cite((key,), "note"))

    def _root_of(self, part: str) -> Element | None:
        return parse_xml(self._parts[part].blob) if part in self._parts else None


def _code_of(element: Element, part: Any) -> str:
    """What a link, a simple field or a content control stands for, as a field's code."""
    if _tag(element) == "hyperlink" and (relation := part.rels.get(element.get(qn("r:id")))):
        return f'HYPERLINK "{relation.target_ref}"'
    return element.get(qn("w:instr")) or _value(element, "w:sdtPr/w:tag")


def _raised(text: Element) -> str:
    """Marks a superscript number as the other formats do, once however many runs it is cut into."""
    run, written = text.getparent(), text.text or ""
    if not _is_superscript(run) or not re.match(r"[-−]?\d", written):
        return written
    before = _find(run, "preceding-sibling::w:r[w:t][1]")
    return written if before and _is_superscript(before[0]) else f"^{written}"


def _is_superscript(run: Element) -> bool:
    return _value(run, "w:rPr/w:vertAlign") == "superscript"


def _is_on(run: Element, switch: str) -> bool:
    return any(found.get(qn("w:val")) not in _OFF for found in _find(run, f"w:rPr/w:{switch}"))


def _tag(element: Element) -> str:
    return str(etree.QName(element).localname)


def _value(element: Element, path: str) -> str:
    return str(next(iter(_find(element, f"{path}/@w:val")), ""))


def _find(element: Element, path: str) -> list[Any]:
    return list(Element.xpath(element, path, namespaces=nsmap))
