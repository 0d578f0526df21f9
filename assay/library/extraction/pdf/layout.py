"""The shapes that text takes on its way from a page to a block. Lengths are points, and y grows downwards."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self

Role = Literal["text", "heading", "front", "caption", "table", "label", "footnote"]

SENTENCE_END = re.compile(r"[.!?。][\"'”’)\]]*$")
_WORD = re.compile(r"[^\W\d_]{2,}")


class Style(NamedTuple):
    size: float
    font: str
    bold: bool
    italic: bool


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float
    baseline: float
    style: Style


@dataclass(slots=True)
class Cell:
    text: str
    left: float
    right: float


@dataclass(slots=True)
class Row:
    """Text on one baseline, cut into cells at wide gaps."""

    spans: list[Span]
    cells: list[Cell]
    text: str
    page: int
    baseline: float
    style: Style  # That of most of its letters

    @property
    def left(self) -> float:
        return self.cells[0].left

    @property
    def right(self) -> float:
        return self.cells[-1].right

    @property
    def size(self) -> float:
        return self.style.size

    @property
    def is_tabular(self) -> bool:
        """Loosely justified prose has wide gaps too, but they are modest and lie between words."""
        gaps = [after.left - before.right for before, after in pairwise(self.cells)]
        wordless = sum(not _WORD.search(cell.text) for cell in self.cells)
        return bool(gaps) and (max(gaps) > 1.8 * self.size or wordless > 2)


@dataclass(slots=True, eq=False)
class Paragraph:
    rows: list[Row]
    role: Role = "text"
    level: int = 0
    caption: "Paragraph | None" = None  # A table's

    @property
    def text(self) -> str:
        return " ".join(row.text for row in self.rows)

    @property
    def page(self) -> int:
        return self.rows[0].page

    @property
    def style(self) -> Style:
        return self.rows[0].style

    @property
    def size(self) -> float:
        return self.style.size

    @property
    def left(self) -> float:
        return min(row.left for row in self.rows)

    @property
    def right(self) -> float:
        return max(row.right for row in self.rows)

    @property
    def top(self) -> float:
        return self.rows[0].baseline - self.size

    @property
    def bottom(self) -> float:
        return self.rows[-1].baseline

    @property
    def is_prose(self) -> bool:
        """Whether it reads as sentences, unlike a formula, a list of names or a table's rows."""
        if 2 * sum(row.is_tabular for row in self.rows) >= len(self.rows):
            return False
        text = self.text
        words = _WORD.findall(text)
        running = sum(not word[0].isupper() for word in words)
        if len(self.rows) > 1 and sum(map(len, words)) > 22 * len(self.rows):
            return running > 0.4 * len(words)
        return running >= max(3, len(words) / 2) and (len(words) > 9 or bool(SENTENCE_END.search(text)))


@dataclass(frozen=True)
class Body:
    """How a document sets its running text."""

    style: Style
    leading: float  # From one baseline to the next, as a multiple of the size
    width: float

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        letters: Counter[Style] = Counter()
        for row in rows:
            letters[row.style] += len(row.text) // len(row.cells)
        # A bibliography in small type can outweigh a short paper's body.
        most = max(letters.values())
        style = max((style for style, count in letters.items() if count >= 0.6 * most), key=_body_rank)
        steps = Counter(
            round((below.baseline - above.baseline) / style.size, 1)
            for above, below in pairwise(rows)
            if above.style == below.style == style and not SENTENCE_END.search(above.text)
        )
        leading = next((step for step, _ in steps.most_common() if 0.9 <= step <= 2.6), 1.2)
        widths = sorted(row.right - row.left for row in rows if row.style == style)
        return cls(style, leading, widths[len(widths) * 2 // 3])

    @property
    def size(self) -> float:
        return self.style.size


def overlap(one: Row | Paragraph | Cell, other: Row | Paragraph | Cell) -> float:
    """The width that the two share, which is negative when they stand apart."""
    return min(one.right, other.right) - max(one.left, other.left)


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.045 * max(one, other)


def _body_rank(style: Style) -> tuple[bool, float]:
    return not style.bold, style.size
