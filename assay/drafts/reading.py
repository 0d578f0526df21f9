"""Reads a draft into its sentences, each with its place, its citations and what it claims."""

import re
from collections.abc import Iterator
from pathlib import Path

from assay.drafts.bibliography import Bibliography
from assay.drafts.citations import has_numbered_citations
from assay.drafts.claims import assertion_of, speaker_of
from assay.drafts.entries import mark_entries, read_entry
from assay.drafts.outline import Outline, Paragraph
from assay.drafts.prose import Prose, Sentence
from assay.drafts.typography import plain
from assay.errors import InputError, UnreadableFileError
from assay.library.extraction import MAX_FILE_BYTES, decode_text
from assay.library.extraction.limits import check_size
from assay.schemas.drafts import DraftBlock, DraftSentence, Manuscript, Reference
from assay.schemas.requests import MAX_TEXT_CHARS

_MARKDOWN = (".md", ".markdown", ".mdown", ".qmd", ".rmd")
_LATEX = (".tex", ".ltx", ".latex")
_OTHER_FORMATS = (".doc", ".odt", ".rtf", ".pages", ".html", ".htm", ".bib")
_BACK_MATTER = re.compile(
    r"[\d. ]*(?:acknowledge?ments?|funding|author contributions|(?:competing|conflicts? of) interests?)(?:$|[.:])", re.I
)


def read_draft(path: Path, bibliography: Path | None = None) -> Manuscript:
    """`bibliography` is a .bib file to use in place of those that the draft names or lies beside."""
    try:
        outline = _outline_of(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except UnreadableFileError as error:
        raise InputError(f"{path}: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: its markup is nested too deeply. Save it as PDF or plain text.") from error
    paragraphs = mark_entries([paragraph for paragraph in outline.paragraphs if not paragraph.is_empty])
    works = Bibliography(paragraphs, [bibliography] if bibliography else outline.bib_files or _beside(path, paragraphs))
    _read_notes(paragraphs, works)
    warnings = outline.warnings + works.warnings
    blocks = [block for block in _blocks(paragraphs, works, warnings) if block.sentences]
    opening = blocks[0].sentences[0].text if blocks and blocks[0].level == 1 else None
    title = " ".join(plain(outline.title or "").split()) or opening
    return Manuscript(name=path.name, title=title, blocks=blocks, warnings=warnings + _unresolved(blocks))


def _outline_of(path: Path) -> Outline:
    check_size(path.stat().st_size, MAX_FILE_BYTES)
    data, suffix = path.read_bytes(), path.suffix.lower()
    if suffix in _OTHER_FORMATS or data.startswith(b"{\\rtf"):
        raise UnreadableFileError("a draft cannot be read in this format; save it as .docx, PDF, Markdown or text")
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        from assay.drafts.pdf import read_pdf

        return read_pdf(data, path.name)
    if suffix == ".docx" or data.startswith(b"PK\x03\x04"):
        from assay.drafts.word import read_word

        return read_word(data, path.name)
    if suffix in _LATEX:
        from assay.drafts.latex import read_latex

        return read_latex(decode_text(data), path)
    if suffix in _MARKDOWN:
        from assay.drafts.markdown import read_markdown

        return read_markdown(decode_text(data), path)
    from assay.drafts.plain import read_plain

    return read_plain(decode_text(data), path.name)


def _beside(path: Path, paragraphs: list[Paragraph]) -> list[Path]:
    """The .bib files in the draft's folder, its namesake first, if it cites keys that it does not list itself."""
    cites = (piece.cite for paragraph in paragraphs for piece in paragraph.pieces if piece.cite)
    if {key for cite in cites for key in cite.keys} <= {paragraph.label for paragraph in paragraphs}:
        return []
    return sorted(path.parent.glob("*.bib"), key=lambda bib: (bib.stem != path.stem, bib.name))


def _read_notes(paragraphs: list[Paragraph], works: Bibliography) -> None:
    """A footnote that only gives a source lends it to the sentence that bears its mark. Others stay prose."""
    for note in (paragraph for paragraph in paragraphs if paragraph.kind == "note"):
        prose = Prose.of(note, works)
        cited = [work for citation in prose.citations for work in citation.references]
        _, entry = read_entry(note)
        if entry.authors and entry.year and entry.title:
            cited = [entry.model_copy(update={"marker": f"[{note.label}]"})]
        elif not cited or any(map(assertion_of, prose.sentences())):
            continue
        works.notes.setdefault(note.label or "", []).extend(cited)
        note.kind = "reference"


def _blocks(paragraphs: list[Paragraph], works: Bibliography, warnings: list[str]) -> Iterator[DraftBlock]:
    # Where numbers are cited in brackets, a raised one is a footnote's mark or a power.
    bracketed = any(has_numbered_citations(paragraph.text) for paragraph in paragraphs if paragraph.kind == "text")
    in_back_matter = False
    for paragraph in paragraphs:
        prose = Prose.of(paragraph, works, superscripts=works.is_numbered and not bracketed)
        if not prose.text:
            continue
        thanks = bool(_BACK_MATTER.match(prose.text))
        if paragraph.kind == "heading" or (thanks and len(prose.text.split()) < 4):
            in_back_matter = thanks
        if paragraph.kind == "note" or (paragraph.kind == "text" and not in_back_matter and not thanks):
            yield DraftBlock(sentences=list(_with_claims(prose.sentences(), warnings)))
        else:
            whole = prose.whole()
            numbered = paragraph.kind == "reference" and (paragraph.label or "").isdigit()
            text = f"[{paragraph.label}] {whole.text}" if numbered else whole.text
            yield DraftBlock(level=paragraph.level, sentences=[DraftSentence(text=text, place=whole.place)])


def _with_claims(sentences: list[Sentence], warnings: list[str]) -> Iterator[DraftSentence]:
    speaker, reported = "", list[Reference]()
    for sentence in sentences:
        assertion = assertion_of(sentence, speaker) if len(sentence.text) <= 2 * MAX_TEXT_CHARS else None
        citations = [each for each in sentence.citations if not assertion or assertion.rests_on(each)]
        citations = citations or sentence.citations
        references = list({work.model_dump_json(): work for each in citations for work in each.references}.values())
        drafted = DraftSentence(text=sentence.text, place=sentence.place, references=references)
        if len(assertion.claim if assertion else sentence.text) > MAX_TEXT_CHARS:
            warnings.append(
                f"{sentence.place}: a sentence of over {MAX_TEXT_CHARS:,} characters is not checked; split it."
            )
        elif assertion:
            drafted.claim, drafted.reports = assertion.claim, assertion.reports
            drafted.references = reported if assertion.inherits else references
        if not drafted.reports:
            speaker = ""
        elif references:
            speaker, reported = speaker_of(citations), references
        yield drafted


def _unresolved(blocks: list[DraftBlock]) -> list[str]:
    """Each problem once, at the first place where it shows."""
    first: dict[str, str] = {}
    for sentence in (sentence for block in blocks for sentence in block.sentences):
        for problem in filter(None, (work.problem for work in sentence.references)):
            first.setdefault(problem, f"{sentence.place}: {problem}.")
    return list(first.values())
