"""Parses one LaTeX file, after taking out what the parser would misread. Every line keeps its number."""

import re
from dataclasses import dataclass
from typing import Any

from pylatexenc.latexwalker import LatexWalker, LatexWalkerError, get_default_latex_context_db
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from assay.drafts.outline import CiteStyle

Node = Any

_STYLE_OF_COMMANDS: dict[CiteStyle, str] = {
    "parenthetical": "cite citep parencite autocite footcite smartcite supercite cites parencites autocites",
    "narrative": "citet textcite textcites newcite citealt citeA",
    "unbracketed": "citealp citenum",
    "author": "citeauthor",
    "year": "citeyear citeyearpar shortcite",
}
CITE_STYLES = {
    spelling: style
    for style, names in _STYLE_OF_COMMANDS.items()
    for name in names.split()
    for spelling in (name, name.capitalize())
}
HEADING_LEVELS = {"part": 1, "chapter": 1, "section": 1, "subsection": 2, "subsubsection": 3, "paragraph": 4}
CROSS_REFERENCES = ("ref", "eqref", "autoref", "cref", "Cref", "pageref")
UNPRINTED = {
    **dict.fromkeys(("label", "index", "nocite", "bibliographystyle", "thanks", "pagestyle", "thispagestyle"), "{"),
    **dict.fromkeys(("author", "date", "affiliation", "address", "email", "keywords", "todo", "marginpar"), "[{"),
    **dict.fromkeys(("vspace", "hspace", "includegraphics", "caption", "color", "usepackage"), "*[{"),
    **dict.fromkeys(("setlength", "setcounter", "addtocounter"), "{{"),
    **dict.fromkeys(("maketitle", "today", "tableofcontents"), ""),
    "printbibliography": "[",
}
_ARGUMENTS = {
    **UNPRINTED,
    **dict.fromkeys(CITE_STYLES, "*[[{"),
    **dict.fromkeys((*HEADING_LEVELS, *CROSS_REFERENCES, "title", "footnote", "bibitem", "addbibresource"), "*[{"),
    **dict.fromkeys(("url", "doi", "input", "include", "subfile", "bibliography"), "{"),
    **dict.fromkeys(("href", "textcolor"), "{{"),
}
_CONTEXT = get_default_latex_context_db()
_CONTEXT.add_context_category(
    "drafts",
    macros=[MacroSpec(name, arguments) for name, arguments in _ARGUMENTS.items()],
    environments=[EnvironmentSpec("thebibliography", "{"), EnvironmentSpec("minipage", "[{")],
    prepend=True,
)
_GROUP = r"\{(?:[^{}\\]|\\.)*+\}"
for _ in range(6):
    _GROUP = rf"\{{(?:[^{{}}\\]|\\.|{_GROUP})*+\}}"
_SPECIAL = re.compile(
    r"(?P<comment>%[^\n]*)|(?P<address>\\(?:url|href)\{[^{}\n]*\})|\\verb\*?(?P<bar>[^\w\s])[^\n]*?(?P=bar)"
    r"|(?P<unread>\\begin\{(?P<code>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}.*?\\end\{(?P=code)\}"
    rf"|\\iffalse\b.*?\\(?:fi|else)\b|\\(?:re)?newenvironment\{{\w+\}}(?:\[[^\]]*\])*\s*{_GROUP}\s*{_GROUP}"
    r"|\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|def)\*?\s*\{?\\(?P<name>[A-Za-z]+)\}?\s*"
    rf"(?:\[(?P<count>\d)\]|(?P<parameters>(?:#\d)+))?(?P<optional>\[[^\]]*\])?\s*(?P<body>{_GROUP}))"
    r"|(?P<end>\\end\{document\}).*|\\.",
    re.DOTALL,
)


@dataclass(frozen=True)
class Definition:
    arguments: int
    body: str


@dataclass(frozen=True)
class Parsed:
    text: str
    nodes: list[Node]
    broken_at: int | None
    """The line of the first syntax error."""


def parse(source: str, definitions: dict[str, Definition]) -> Parsed:
    """Adds the commands that `source` defines to `definitions`."""

    def tamed(found: re.Match[str]) -> str:
        if found["name"] and not found["optional"]:
            count = int(found["count"] or (found["parameters"] or "").count("#"))
            definitions[found["name"]] = Definition(count, found["body"][1:-1])
        if found["unread"]:
            return "%\n" * found[0].count("\n") + "{}"
        if found["address"]:
            return re.sub(r"(?<!\\)[%$]", r"\\\g<0>", found[0])
        return "%" if found["comment"] else found["end"] or found[0]

    text = _SPECIAL.sub(tamed, source)
    try:
        return Parsed(text, _nodes(text, tolerant=False), None)
    except LatexWalkerError as error:
        line = text.count("\n", 0, getattr(error, "pos", None) or len(text)) + 1
        return Parsed(text, _nodes(text, tolerant=True), line)


def _nodes(text: str, *, tolerant: bool) -> list[Node]:
    # The parser looks past a command that ends the text, so it is given an empty group to find there.
    return list(LatexWalker(text + "{}", _CONTEXT, tolerant_parsing=tolerant).get_latex_nodes()[0])
