"""BibTeX and RIS, as other people's parsers read them."""

import bibtexparser
import pytest
import rispy
from bibtexparser.middlewares import SeparateCoAuthors
from pylatexenc.latex2text import LatexNodes2Text

from assay.reports.bibliography import bibtex, ris
from assay.reports.export import render
from tests.support.records import work


def entries(text):
    library = bibtexparser.parse_string(text, append_middleware=[SeparateCoAuthors()])
    assert len(library.blocks) == len(library.entries), library.blocks
    return library.entries


def test_each_work_is_one_entry_with_its_version_or_its_venue(runs):
    run = runs.question()
    reed, stone = entries(render(run, "bibtex"))
    assert (reed.key, reed["author"], reed["year"]) == ("reed2021kelp", ["Mia Reed"], "2021")
    assert (reed["eprint"], reed["url"]) == ("2101.00001v2", "https://arxiv.org/abs/2101.00001v2")
    assert (stone.entry_type, stone["journal"], stone["doi"]) == ("article", "Journal of Kelp", "10.1000/kelp_1")
    reed, stone = rispy.loads(render(run, "ris"))
    assert (reed["authors"], reed["title"], reed["year"], reed["edition"]) == (
        ["Reed, Mia"],
        "Kelp in 2021",
        "2021",
        "v2",
    )
    assert (stone["type_of_reference"], stone["secondary_title"]) == ("JOUR", "Journal of Kelp")
    assert (stone["doi"], stone["urls"]) == ("10.1000/kelp_1", ["https://doi.org/10.1000/kelp_1"])


def test_the_users_own_key_is_kept(runs):
    runs.store.sources.set_citation_key("default", "Stone:23a", "stone")
    assert [entry.key for entry in entries(render(runs.question(), "bibtex"))] == ["reed2021kelp", "Stone:23a"]


def test_keys_are_unique_whatever_their_case_and_leave_the_users_alone():
    works = [work(name, title="The kelp", authors=["Zoë Müller"], year=2020) for name in "abcde"]
    own = {"Muller2020Kelp": "uncited", "KEY": "c", "key": "d", "a},{b": "e"}
    keys = ["muller2020kelp-2", "muller2020kelp-3", "KEY", "muller2020kelp-4", "muller2020kelp-5"]
    assert [entry.key for entry in entries(bibtex(works, own))] == keys
    assert [entry["id"] for entry in rispy.loads(ris(works, own))] == keys


@pytest.mark.parametrize("title", ["R&D: 5% of $3 #1 a_b", "x^2 ~ y \\input", "深層学習 à la carte"])
def test_a_title_reads_back_as_itself(title):
    [entry] = entries(bibtex([work("a", title=title)], {}))
    assert LatexNodes2Text().latex_to_text(entry["title"]).replace("ˆ", "^").replace("˜", "~") == title
    assert rispy.loads(ris([work("a", title=title)], {}))[0]["title"] == title


def test_names_stay_whole_and_a_retraction_is_noted():
    authors = ["Food and Drug Administration", "Laurens van der Maaten", "Stone, O"]
    works = [work("a", authors=authors, retraction="retracted", venue="Proceedings of Kelp")]
    [entry], [record] = entries(bibtex(works, {})), rispy.loads(ris(works, {}))
    assert entry["author"] == ["{Food and Drug Administration}", *authors[1:]]
    assert record["authors"] == [authors[0], "van der Maaten, Laurens", "Stone, O"]
    assert (entry["booktitle"], entry["note"], record["notes"]) == ("Proceedings of Kelp", "Retracted.", ["Retracted."])


def test_hostile_text_makes_no_entry_field_or_command(hostile_run):
    text = render(hostile_run, "bibtex")
    assert sorted(entry["year"] for entry in entries(text)) == ["2021", "2023"]
    assert "\\input" not in text
    assert all(line.count("{") == line.count("}") for line in text.splitlines() if line.startswith(" "))
    records = rispy.loads(render(hostile_run, "ris"))
    assert [record["title"].endswith("W" * 60) for record in records] == [True, True]
