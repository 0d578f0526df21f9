"""From a citation to the work that it names."""

import pytest

from assay.drafts.reading import read_draft
from assay.schemas.sources import surname

NUMBERED = "\n\nReferences\n" + "\n".join(f"[{n}] A. Ames. Kelp study number {n}. Nature, 2019." for n in range(1, 7))


@pytest.fixture
def read(tmp_path):
    def read(text, name="draft.txt"):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return read_draft(path)

    return read


@pytest.mark.parametrize(
    ("sentence", "cited"),
    [
        ("Recently, Ames and Bell (2019) saw kelp sink.", [(["Ames", "Bell"], 2019)]),
        ("In Norway, Ames and Bell (2019) saw kelp sink.", [(["Ames", "Bell"], 2019)]),
        ("Ames, Bell, & Cole (2019, p. 4) saw kelp sink.", [(["Ames", "Bell", "Cole"], 2019)]),
        ("Ames and Ruiz Soto (2019) saw kelp sink.", [(["Ames", "Ruiz Soto"], 2019)]),
        ("Kelp sinks (Ames, Bell, & Ruiz Soto, 2019).", [(["Ames", "Bell", "Ruiz Soto"], 2019)]),
        ("Then van der Berg et al. [2019] saw kelp sink.", [(["van der Berg"], 2019)]),
        ("O’Neil’s (2019) kelp sank.", [(["O'Neil"], 2019)]),
        (
            "Kelp sinks (see Łoś & Núñez-Ríos 2019; e.g., Bell, 2020: 4).",
            [(["Łoś", "Núñez-Ríos"], 2019), (["Bell"], 2020)],
        ),
        ("Kelp sinks (Ames, 2018, 2019a).", [(["Ames"], 2018), (["Ames"], 2019)]),
        ("Kelp sinks (Ames et al. (2019)).", [(["Ames"], 2019)]),
        ("Ames et al. saw kelp sink.", [(["Ames"], None)]),
        ("Scores rose on both (ImageNet and Pascal VOC 2012).", []),
        ("Scores rose (WMT 2014) last spring (March 2020) in the range [1, 5] or [0, 1].", []),
    ],
)
def test_authors_and_years(read, sentence, cited):
    [only] = read(sentence).checkable
    assert [(work.authors, work.year) for work in only.references] == cited


@pytest.mark.parametrize(
    ("marks", "numbers"),
    [(" [3]", "3"), (" [1, 4-6]", "1456"), (" [2]–[4]", "234"), (" [2, p. 5]", "2"), ("²,³", "23"), ("^1-2", "12")],
)
def test_numbers_are_looked_up_in_the_list(read, marks, numbers):
    [only] = read(f"Kelp sinks{marks}.{NUMBERED}").checkable
    assert only.claim == "Kelp sinks."
    assert [work.title for work in only.references] == [f"Kelp study number {n}" for n in numbers]


def test_an_unknown_number_is_a_warning_and_the_rest_is_read(read):
    draft = read(f"Kelp sinks [9].\nAmes et al. [2] found that it rots.{NUMBERED}")
    assert draft.warnings == ["draft.txt:1: [9] is not in the list of references; add its entry."]
    assert draft.checkable[0].references[0].problem
    assert (draft.checkable[1].claim, draft.checkable[1].references[0].year) == ("It rots.", 2019)


@pytest.mark.parametrize(
    "entry",
    [
        "Ames, A. B., & van Dyke, C.-D. (2019). Kelp in the 2010 storm. Nature, 3(2), 1999-2005.",
        "Ada B. Ames and Cy van Dyke. 2019. Kelp in the 2010 storm. In Proceedings of Algae.",
        "A. B. Ames and C. van Dyke, “Kelp in the 2010 storm,” Nature, pp. 1999–2005, 2019.",
        "Ames AB, van Dyke C. Kelp in the 2010 storm. Nature. 2019;3:1-5.",
        "Ames, A.B., van Dyke, C.: Kelp in the 2010 storm. In: Algae (2019)",
        "Ames, Ada, and Cy van Dyke. “Kelp in the 2010 storm.” Nature, 2019.",
        "[Ames and van Dyke2019] Ada Ames and Cy van Dyke. 2019. Kelp in the 2010 storm. Nature.",
        "Ames, Ada and Dyke, Cy. Kelp in the 2010 storm. Nature, 2019.",
    ],
)
def test_an_entry_is_read_in_any_common_style(read, entry):
    entry += " arXiv:2001.01234v2, https://doi.org/10.1000/kelp."
    [work] = read(f"Kelp sinks (Ames & van Dyke, 2019).\n\nReferences\n\n{entry}").checkable[0].references
    assert [surname(author).split()[-1] for author in work.authors] == ["Ames", "Dyke"]
    assert (work.year, work.title) == (2019, "Kelp in the 2010 storm")
    assert (work.arxiv_id, work.doi) == ("2001.01234", "10.1000/kelp")
    assert work.entry.endswith("10.1000/kelp.")


def test_a_letter_tells_two_entries_apart_and_without_it_neither_is_guessed(read):
    draft = read(
        "Kelp sinks (Ames, 2019b). Kelp rots (Ames, 2019).\n\nReferences\n"
        "Ames, A. (2019a). The first kelp study.\n  Nature.\nAmes, A. (2019b). The second kelp study. Nature."
    )
    assert [each.references[0].title for each in draft.checkable] == ["The second kelp study", None]


@pytest.mark.parametrize(
    ("written", "field", "value"),
    [
        ("(arXiv:2001.01234v2)", "arxiv_id", "2001.01234"),
        ("(see https://arxiv.org/pdf/math/0309136)", "arxiv_id", "math/0309136"),
        ("(Ames, 2019, doi:10.1000/kelp)", "doi", "10.1000/kelp"),
        ("<https://example.org/kelp>", "url", "https://example.org/kelp"),
        ("([Ames, 2019](https://arxiv.org/abs/2001.01234))", "arxiv_id", "2001.01234"),
        ("[1](https://doi.org/10.1000/kelp)", "doi", "10.1000/kelp"),
    ],
)
def test_ids_and_links(read, written, field, value):
    draft = read(f"Kelp sinks fast {written}.", "draft.md")
    [only] = draft.checkable
    assert (only.claim, draft.warnings) == ("Kelp sinks fast.", [])
    assert [getattr(work, field) for work in only.references] == [value]
