"""Whatever the input, the result is clean documents or a refusal."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from assay.errors import UnreadableFileError
from assay.library.extraction import extract
from tests.support.pdfs import Pdf, make_pdf

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)

UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
MARKUP = ["---\n", "title: ", "# ", "\n", "\n\n", "| a | b |\n", "|-|-|\n", "<p>", "<sup>", "<table><tr><td>", "<h1>"]
MARKUP += ["</html>", "<!--", "&#27;", "&#0;", "&#xd800;", "References", ": 1999", "[1] ", "2", "word "]
PHRASES = [
    "Abstract",
    "1 Rain",
    "References",
    "Table 1: Yield.",
    "Figure 2.",
    "4.1",
    "the plots were sown in",
    "-",
    "*",
]
PHRASES += ["treat-", "ment of the soil was the same.", "[1] A. Ames, 1987.", "Ada Ames", "Contents", "²", "A"]

markup = st.lists(st.sampled_from(MARKUP) | st.text(max_size=4), max_size=20).map("".join)
values = st.recursive(st.none() | st.integers() | st.text(st.characters(), max_size=8), st.lists, max_leaves=3)
placed_text = st.tuples(
    st.sampled_from(PHRASES),
    st.sampled_from([72, 84, 180, 320]),
    st.sampled_from([40, 96, 100, 112, 124, 150, 760]),
    st.sampled_from([7, 10, 10, 14]),
    st.sampled_from(["helv", "hebo", "heit"]),
)


def assert_clean_or_refused(data, name):
    try:
        documents, refusal = extract(data, name).documents, ""
    except UnreadableFileError as error:
        documents, refusal = [], str(error)
    assert documents or refusal
    assert not UNSAFE.search(refusal)
    for document in documents:
        assert not UNSAFE.search("".join([document.work.source_id, document.work.title, *document.work.authors]))
        for block in document.blocks:
            assert block.text.strip()
            assert not UNSAFE.search(block.text)
            assert block.kind == "table" or "\n" not in block.text
            assert all(0 < offset < len(block.text) for offset, _ in block.page_turns)


@quick
@given(markup.map(str.encode) | st.binary(), st.sampled_from(["a.md", "a.html", "a.txt"]))
def test_any_markup(data, name):
    assert_clean_or_refused(data, name)


@quick
@given(st.fixed_dictionaries({"id": values, "text": values}, optional=dict.fromkeys(["title", "authors"], values)))
def test_any_corpus_row(row):
    assert_clean_or_refused(json.dumps(row).encode(), "a.jsonl")


@quick
@given(st.lists(st.lists(placed_text, max_size=12), min_size=1, max_size=2))
def test_any_layout(pages):
    pdf = Pdf()
    for page in pages:
        sheet = pdf.sheet()
        for placed in page:
            sheet.put(*placed)
    assert_clean_or_refused(pdf.save(), "a.pdf")


@quick
@given(st.floats(0, 1), st.integers(1, 200))
def test_any_hole_in_a_pdf(place, length):
    data = make_pdf(["Yield rose 14%.", "It rained."], title="Rain")
    start = int(place * len(data))
    assert_clean_or_refused(data[:start] + data[start + length :], "a.pdf")
