"""Reads a LaTeX draft, and the files that it includes from its own folder."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from pylatexenc import latexwalker as tex

from assay.drafts.latex_source import CITE_STYLES, CROSS_REFERENCES, HEADING_LEVELS, UNPRINTED, Definition, Node, parse
from assay.drafts.outline import Cite, Outline, Paragraph, Piece, note_key
from assay.drafts.typography import formula, latex_text
from assay.errors import InputError, UnreadableFileError
from assay.runs.user_files import read_text
from assay.schemas.drafts import Place

Locator = Callable[[int], Place]

_NOT_PROSE = re.compile(
    r"(?:wrap|sideways|sub|long)?(?:figure|table)|tabular\w*|algorithm\w*|tikzpicture|listing|thanks|keywords?"
    r"|equation|(?:fl)?align(?:at)?|eqnarray|gather|multline|displaymath|CCSXML"
)
_HEADED = re.compile(r"abstract|acknowledge?ments?|acks?|thebibliography")
_HEADINGS = {"thebibliography": "References", "ack": "Acknowledgements", "acks": "Acknowledgements"}
_STYLING = re.compile(r"text(?:bf|it|sc|tt|rm|sf|sl|up|normal|color)|emph|underline|mbox")
_MAX_EXPANSIONS = 20_000


def read_latex(text: str, path: Path) -> Outline:
    reader = _Reader(path)
    reader.read_file(text, path.resolve(), path.name)
    reader.open(Paragraph())
    return reader.outline


class _Reader:
    def __init__(self, path: Path) -> None:
        self.outline = Outline([Paragraph()])
        self._folder = path.parent.resolve()
        self._current = self.outline.paragraphs[0]
        self._definitions: dict[str, Definition] = {}
        self._notes: list[Paragraph] = []
        self._note_count = self._expansions = 0
        self._reading: list[Path | str] = []
        """The files and commands under way, none of which may start again."""

    def read_file(self, text: str, path: Path, name: str) -> None:
        parsed = parse(text, self._definitions)
        if parsed.broken_at:
            self.outline.warnings.append(
                f"{name}:{parsed.broken_at}: a brace, $ or environment is not closed by here, so text may be missed."
            )
        breaks = [found.start() for found in re.finditer("\n", parsed.text)]
        self._reading.append(path)
        self._walk(parsed.nodes, lambda offset: Place(file=name, line=bisect_left(breaks, offset) + 1))
        self._reading.pop()

    def open(self, paragraph: Paragraph) -> None:
        self.outline.paragraphs += [*self._notes, paragraph]
        self._current, self._notes = paragraph, []

    def _walk(self, nodes: Iterable[Node], locate: Locator) -> None:
        pending = deque(node for node in nodes if node is not None)
        while pending:
            match node := pending.popleft():
                case tex.LatexCharsNode():
                    self._characters(node, locate)
                case tex.LatexGroupNode():
                    self._walk(node.nodelist, locate)
                case tex.LatexEnvironmentNode():
                    self._environment(node, locate)
                case tex.LatexMacroNode():
                    self._command(node, pending, locate)
                case tex.LatexMathNode() if node.displaytype == "inline":
                    self._add(Piece(formula(self._expanded(_source(node))), locate(node.pos), literal=True))
                case tex.LatexSpecialsNode():
                    self._add(Piece(latex_text(node.latex_verbatim()), locate(node.pos)))

    def _add(self, piece: Piece) -> None:
        self._current.pieces.append(piece)

    def _characters(self, node: Node, locate: Locator) -> None:
        for line in re.finditer(r"(?P<blank>\n\s*\n)|[^\n]+|\n", node.chars):
            if line["blank"] and self._current.kind == "text":
                self.open(Paragraph())
            else:
                self._add(Piece(line[0], locate(node.pos + line.start())))

    def _environment(self, node: Node, locate: Locator) -> None:
        name = node.environmentname.rstrip("*")
        if _NOT_PROSE.fullmatch(name):
            return
        if name == "document" and len(self._reading) == 1:
            self.outline.paragraphs.clear()
        if _HEADED.fullmatch(name):
            self.open(Paragraph([Piece(_HEADINGS.get(name, name.capitalize()), locate(node.pos))], "heading", 1))
        self.open(Paragraph())
        self._walk(node.nodelist, locate)
        self.open(Paragraph())

    def _command(self, node: Node, following: deque[Node], locate: Locator) -> None:
        name, place = node.macroname, locate(node.pos)
        arguments = [each for each in getattr(node.nodeargd, "argnlist", None) or [] if each is not None]
        if name in CITE_STYLES:
            self._add(Piece("", place, cite=_cite(name, arguments, following)))
        elif name in UNPRINTED or (arguments and self._structure(name, arguments, locate, place)):
            return
        elif name in self._definitions and name not in self._reading:
            self._expand(name, arguments, following, place)
            self._add(Piece(node.macro_post_space, place))
        elif name in ("item", "par"):
            self.open(Paragraph())
        elif _STYLING.fullmatch(name):
            self._walk(arguments[-1:], locate)
        elif name in ("url", "doi", *CROSS_REFERENCES) and arguments:
            written, is_label = _address(arguments[-1]), name in CROSS_REFERENCES
            self._add(Piece(f"‹{written}›" if is_label else written, place, literal=is_label))
        else:
            text = " " if name in ("\\", "newblock") else latex_text(node.latex_verbatim())
            self._add(Piece(getattr(node.nodeargd, "verbatim_text", text), place, literal=name == "verb"))

    def _structure(self, name: str, arguments: list[Node], locate: Locator, place: Place) -> bool:
        """Whether the command is one that shapes the document."""
        last = arguments[-1]
        if name in HEADING_LEVELS:
            self.open(self._apart(last, locate, Paragraph(kind="heading", level=HEADING_LEVELS[name])))
            self.open(Paragraph())
        elif name == "title":
            self.outline.title = self._apart(last, locate, Paragraph(kind="front")).text
        elif name == "footnote":
            self._note_count += 1
            key = note_key(self._note_count)
            self._add(Piece("", place, cite=Cite((key,), "note")))
            self._notes.append(self._apart(last, locate, Paragraph(kind="note", label=key)))
        elif name == "bibitem":
            self.open(Paragraph(kind="reference", label=_source(last).strip()))
        elif name == "href":
            self._add(
                Piece(self._apart(last, locate, Paragraph(kind="front")).text, place, link=_address(arguments[0]))
            )
        elif name in ("input", "include", "subfile"):
            self._include(_source(last).strip(), place)
        elif name in ("bibliography", "addbibresource"):
            files = [file.strip().removesuffix(".bib") for file in _source(last).split(",")]
            self.outline.bib_files += [self._folder / f"{file}.bib" for file in files]
        else:
            return False
        return True

    def _apart(self, node: Node, locate: Locator, paragraph: Paragraph) -> Paragraph:
        outer, self._current = self._current, paragraph
        self._walk([node], locate)
        self._current = outer
        return paragraph

    def _include(self, written: str, place: Place) -> None:
        name = written if written.endswith((".tex", ".bbl", ".tikz", ".pgf", ".txt")) else f"{written}.tex"
        path = (self._folder / name).resolve()
        try:
            if not path.is_relative_to(self._folder):
                raise InputError(f"{name} is outside the draft's folder. Move it there.")
            if path in self._reading:
                raise InputError(f"{name} includes itself.")
            text = read_text(path)
        except InputError as error:
            self.outline.warnings.append(f"{place}: an included file was not read. {error}")
        else:
            self.read_file(text, path, path.relative_to(self._folder).as_posix())

    def _expand(self, name: str, arguments: list[Node], following: deque[Node], place: Place) -> None:
        self._expansions += 1
        if self._expansions > _MAX_EXPANSIONS:
            raise UnreadableFileError("its commands expand too far; check the PDF instead")
        definition = self._definitions[name]
        values = [_source(each) for each in arguments + _groups(following, definition.arguments - len(arguments))]
        body = re.sub(r"#([1-9])", lambda number: "".join(values[int(number[1]) - 1 :][:1]), definition.body)
        self._reading.append(name)
        self._walk(parse(body, self._definitions).nodes, lambda _: place)
        self._reading.pop()

    def _expanded(self, math: str) -> str:
        def body(command: re.Match[str]) -> str:
            definition = self._definitions.get(command[1])
            return f"{{{definition.body}}}" if definition and not definition.arguments else command[0]

        return re.sub(r"\\([A-Za-z]+)", body, math)


def _cite(name: str, arguments: list[Node], following: deque[Node]) -> Cite:
    groups = [each for each in arguments if isinstance(each, tex.LatexGroupNode)]
    groups += _groups(following, len(following) if name.endswith("cites") else 0)
    keys = [key.strip() for group in groups if group.delimiters[0] == "{" for key in _source(group).split(",")]
    notes = [latex_text(_source(group)).strip() for group in groups if group.delimiters[0] == "["]
    before, after = ["", "", *notes][-2:]
    return Cite(tuple(filter(None, keys)) or ("?",), CITE_STYLES[name], before, after)


def _groups(following: deque[Node], most: int) -> list[Node]:
    """Takes the arguments of a command that the parser does not know."""
    taken: list[Node] = []
    while len(taken) < most and following and isinstance(following[0], tex.LatexGroupNode):
        taken.append(following.popleft())
    return taken


def _source(node: Node) -> str:
    """What stands between a node's delimiters, without comments."""
    inner = getattr(node, "nodelist", [node])
    return "".join(each.latex_verbatim() for each in inner if each and not isinstance(each, tex.LatexCommentNode))


def _address(node: Node) -> str:
    return _source(node).replace("\\", "")
