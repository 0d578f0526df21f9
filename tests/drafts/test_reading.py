"""Markdown, text, LaTeX and PDF drafts."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.drafts.reading import read_draft
from assay.errors import InputError
from tests.support.pdfs import make_pdf

BIB = r"""
@article{ames, author = {Ames, Ada and Bell, Bo and Cole, Cy}, title = {Kelp}, year = 2019, eprint = {1901.00001}}
@article{broken, author = {Never closed
@book{mu, author = {M{\"u}ller, Max}, title = {Algae}, year = 2020}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("drafts")


def read(folder, name, text, **options):
    (folder / name).write_text(text, encoding="utf-8")
    return read_draft(folder / name, **options)


def claims(draft):
    return [(str(each.place), each.claim, [work.key for work in each.references]) for each in draft.checkable]


def test_markdown_with_keys_notes_and_things_to_skip(tmp_path):
    (tmp_path / "refs.bib").write_text(BIB)
    draft = read(
        tmp_path,
        "a.md",
        textwrap.dedent("""\
        ---
        title: On kelp
        bibliography: refs.bib
        ---
        # Growth {#growth}

        @ames found that kelp grows $3$ cm <!-- a
        comment --> a day. It **sinks** ~~never~~ [see @ames, p. 3;
        @mu]. Kelp rots quickly.[^n] Mail to a@b.org bounces [@nobody].

        ```
        Code is never a claim.
        ```

        | Tables are never claims. | b |
        |---|---|
        | Nor are their cells here. | 2 |

        $$ x = y. $$

        <!-- Comments are never claims. -->

        [^n]: See @mu.
        """),
    )
    assert draft.title == "On kelp"
    assert (draft.blocks[0].level, draft.blocks[0].sentences[0].text) == (1, "Growth")
    assert claims(draft) == [
        ("a.md:7", "Kelp grows 3 cm a day.", ["ames"]),
        ("a.md:8", "It sinks.", ["ames", "mu"]),
        ("a.md:9", "Kelp rots quickly.", ["mu"]),
        ("a.md:9", "Mail to a@b.org bounces.", ["nobody"]),
    ]
    assert draft.checkable[1].text == "It sinks (see Ames et al., 2019; Müller, 2020)."
    assert ["broken" in draft.warnings[0], "nobody" in draft.warnings[1]] == [True, True]


def test_a_bib_is_found_beside_the_draft_unless_one_is_given(tmp_path):
    (tmp_path / "any.bib").write_text(BIB)
    (other := tmp_path / "other.txt").write_text("@book{mu, title={Other}}")
    assert read(tmp_path, "a.md", "Kelp sinks [@mu].").checkable[0].references[0].title == "Algae"
    assert read_draft(tmp_path / "a.md", other).checkable[0].references[0].title == "Other"


def test_latex(tmp_path):
    (tmp_path / "refs.bib").write_text(BIB)
    (tmp_path / "part.tex").write_text("% Included\n\\textcite{mu} reports 3\\% less \\alga.\n")
    draft = read(
        tmp_path,
        "a.tex",
        textwrap.dedent(r"""
        \documentclass{article}\addbibresource{refs.bib}
        \newcommand{\alga}{kelp\xspace}\newcommand{\fix}[1]{}\def\be{\begin{equation}}
        \title{On \alga}
        \begin{document}\maketitle
        \section{Growth}\label{growth}
        \citet[p.~3]{ames} found that \alga grows % Comments are never claims.
        $3$~cm a day\fix{Notes are never claims.}. It \emph{sinks}~\citep[see][]{ames,
          mu}. M\"uller~\cite{mu} saw it rot.
        \begin{figure}\caption{Floats are never claims.}\end{figure}
        \[ x = y. \] \iffalse Dead text is never a claim. \fi

        \input{part}
        \begin{itemize}\item Otters eat urchins \autocite{mu}.\end{itemize}
        \end{document} Nor is this a claim.
        """),
    )
    assert draft.title == "On kelp"
    assert claims(draft) == [
        ("a.tex:7", "Kelp grows 3 cm a day.", ["ames"]),
        ("a.tex:8", "It sinks.", ["ames", "mu"]),
        ("a.tex:9", "Müller saw it rot.", ["mu"]),
        ("part.tex:2", "Müller reports 3% less kelp.", ["mu"]),
        ("a.tex:14", "Otters eat urchins.", ["mu"]),
    ]
    assert len(draft.warnings) == 1


def test_latex_with_its_own_list(tmp_path):
    text = r"""Kelp sinks \cite{a}.
    \begin{thebibliography}{9}\bibitem[A]{a} A.~Ames.

    \newblock A study of kelp. \newblock {\em Nature}, 2019.\end{thebibliography}"""
    [only] = read(tmp_path, "a.tex", text).checkable
    assert (only.text, only.references[0].title) == ("Kelp sinks (Ames, 2019).", "A study of kelp")


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        (r"\bibliography{gone}", "gone.bib: No such file"),
        (r"\input{gone}", "gone.tex: No such file"),
        (r"\input{../outside}", "outside the draft's folder"),
        (r"\input{a}", "includes itself"),
        (r"\cite{who}", 'no bibliography says what "who" is'),
        (r"\emph{open", "not closed"),
    ],
)
def test_a_fault_in_latex_is_named_and_the_rest_is_read(tmp_path, fault, warning):
    (tmp_path / "outside.tex").write_text("Secrets lie out here.")
    (tmp_path / "paper").mkdir()
    draft = read(tmp_path / "paper", "a.tex", f"Kelp sinks fast.\n\n{fault}\n\nOtters eat urchins.")
    assert [each.claim for each in draft.checkable] == ["Kelp sinks fast.", "Otters eat urchins."]
    assert warning in " ".join(draft.warnings)


def test_pdf(tmp_path):
    pages = [
        "# 1 Growth\n\nAmes et al. [1] found that kelp grows quickly in cold and clear water near the coast.",
        "Otters eat urchins in every season of the year [2].\n\n# References\n\n"
        "[1] A. Ames, B. Bell, and C. Cole. A study of kelp. Nature, 2019.\n\n[2] D. Dunn. What otters eat. 2020.",
    ]
    (path := tmp_path / "a.pdf").write_bytes(make_pdf(pages, title="On Kelp and Otters"))
    draft = read_draft(path)
    assert draft.title == "On Kelp and Otters"
    assert [(each.place.page, each.claim[:12], each.references[0].title) for each in draft.checkable] == [
        (1, "Kelp grows q", "A study of kelp"),
        (2, "Otters eat u", "What otters eat"),
    ]


@pytest.mark.parametrize("suffix", [".md", ".txt", ".tex"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_how_a_file_was_saved_changes_nothing(tmp_path, suffix, encoding):
    text = "Müller et al. (2019) found that kelp's well-\nknown roots rot.\n\nIt sinks fast (Ames, 2020).\n"
    clean = read(tmp_path, f"a{suffix}", text)
    saved = text.replace("\n", "\r\n").replace("'", "’").replace(" (", "\xa0(").replace("et al", "et\xa0al")
    (path := tmp_path / f"a{suffix}").write_bytes(saved.encode(encoding))
    assert read_draft(path) == clean
    assert clean.checkable[0].claim == "Kelp's well-known roots rot."


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.doc", b"\xd0\xcf\x11\xe0", "save it as .docx"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "old .doc or has a password"),
        ("a.docx", b"PK\x03\x04cut", "damaged"),
        ("a.pdf", b"words", "not a PDF"),
        ("a.md", bytes(range(256)), "binary"),
        ("a.md", None, "No such file"),
    ],
)
def test_an_unreadable_file_is_refused_by_name(tmp_path, name, data, message):
    if data:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_draft(tmp_path / name)


SHAPES = [
    "Plant{} grows fast in the cold (Ames et al., 2019, p. 3).",
    "Plant{} sinks, e.g. in brine. [1]",
    "Plant{} holds 3.5 g of salt [2, 3].",
]
MARKUP = [
    *'[](){}$*_`~^@%#&<>|\\-.,;\n "',
    *("\n\n", "[1]", "[@a]", "[^1]", "[^1]: ", "Ames et al.", " (2019)", " found that ", "Kelp sinks", "1. ", "<!--"),
    *(
        "\n# References\n",
        "http://a.b",
        r"\cite",
        r"\citet{a}",
        r"\href",
        r"\footnote",
        r"\section",
        r"\frac",
        r"\verb",
    ),
    *(
        r"\begin{abstract}",
        r"\end",
        r"\begin",
        r"\input",
        r"\def\a{\a}",
        r"\a",
        r"\bibitem",
        r"\item",
        "[1](",
        "http://a)",
    ),
]
SUFFIXES = st.sampled_from([".md", ".txt", ".tex"])


@given(st.lists(st.lists(st.sampled_from(SHAPES), min_size=1, max_size=4), max_size=4), st.integers(12, 90), SUFFIXES)
def test_each_sentence_is_placed_on_the_line_where_it_starts(folder, shapes, width, suffix):
    paragraphs = [[shape.format(f"x{p}x{s}") for s, shape in enumerate(row)] for p, row in enumerate(shapes)]
    text = "\n\n".join(textwrap.fill(" ".join(sentences), width) for sentences in paragraphs)
    expected = [(each, text.count("\n", 0, text.index(each.split()[0])) + 1) for row in paragraphs for each in row]
    assert [(each.text, each.place.line) for each in read(folder, f"a{suffix}", text).checkable] == expected


@given(st.lists(st.sampled_from(MARKUP), max_size=40).map("".join), SUFFIXES)
def test_any_markup_is_read(folder, text, suffix):
    for block in read(folder, f"a{suffix}", text).blocks:
        for sentence in block.sentences:
            assert sentence.text
            assert 1 <= sentence.place.line <= text.count("\n") + 1
            assert (sentence.claim or "").isprintable()
