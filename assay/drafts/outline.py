"""What every format is read into: paragraphs of text that knows its place, with citations not yet looked up."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from assay.schemas.drafts import Place, Reference

CiteStyle = Literal["parenthetical", "narrative", "unbracketed", "author", "year", "note"]


@dataclass(frozen=True)
class Cite:
    """A citation by key, or a footnote's mark."""

    keys: tuple[str, ...]
    style: CiteStyle = "parenthetical"
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Piece:
    text: str
    place: Place
    cite: Cite | None = None
    link: str | None = None
    works: tuple[Reference, ...] = ()
    """What a reference manager says that this text cites."""
    literal: bool = False
    """Code or mathematics, where brackets and full stops mean something else."""


@dataclass
class Paragraph:
    pieces: list[Piece] = field(default_factory=list)
    kind: Literal["text", "heading", "reference", "note", "front"] = "text"
    level: int = 0
    label: str | None = None
    """The number of a list item, or the key of an entry or a note."""

    @property
    def text(self) -> str:
        return " ".join("".join(piece.text for piece in self.pieces).split())

    @property
    def is_empty(self) -> bool:
        return not any(piece.cite or piece.text.strip() for piece in self.pieces)


@dataclass
class Outline:
    paragraphs: list[Paragraph] = field(default_factory=list)
    title: str | None = None
    bib_files: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def note_key(name: object) -> str:
    """Keeps footnote 1 apart from reference 1."""
    return f"^{name}"
