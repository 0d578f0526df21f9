import json

import pytest

from tests.support.notes import BREAD, KELP, KELP_RESULT, QUESTION
from tests.support.pdfs import make_pdf


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "kelp.md").write_text(KELP)
    (tmp_path / "bread.md").write_text(BREAD)
    return tmp_path


def ids(assay, *options):
    return sorted(source["source_id"] for source in assay("list", "--json", *options).json())


def write_corpus(path, **rows):
    path.write_text("".join(json.dumps({"id": id, "title": id, "text": text}) + "\n" for id, text in rows.items()))


def test_a_source_is_added_listed_described_found_and_removed(assay, tmp_path):
    pdf = make_pdf([f"# 1 Results\n\n{KELP_RESULT}"], title="Kelp in the cold", stamp="2101.00001v2")
    (tmp_path / "kelp.pdf").write_bytes(pdf)
    assert assay("add", tmp_path / "kelp.pdf").out == "Added 1 source.\n"
    assert "Kelp in the cold" in assay("list").out
    assert "1 Results (p. 1)" in assay("info", "arXiv:2101.00001v2").out

    info = assay("info", "2101.00001", "--json").json()
    assert (info["source_id"], info["title"]) == ("2101.00001", "Kelp in the cold")
    assert [(section["title"], section["level"]) for section in info["sections"]] == [("Results", 1)]
    [hit] = assay("search", "kelp", "--json").json()
    assert hit.keys() >= {"source_id", "title", "section", "page", "text", "score"}
    assert (hit["text"], hit["page"]) == (KELP_RESULT, 1)
    assert KELP_RESULT in assay("search", "kelp").out

    assert assay("remove", "2101.00001").out == "Removed 2101.00001.\n"
    assert ids(assay) == []


def test_a_folder_skips_other_types_and_reports_a_bad_file(assay, folder):
    (folder / "photo.png").write_bytes(b"\x89PNG")
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    outcome = assay("add", folder)
    assert outcome.status == 3
    assert outcome.out == "Added 2 sources; 1 skipped (other file types); 1 could not be read.\n"
    assert outcome.err.count("broken.pdf") == 1
    assert len(ids(assay)) == 2


def test_adding_again_changes_nothing(assay, folder):
    added = assay("add", folder, "--json").json()["added"]
    listed = assay("list", "--json").json()
    again = assay("add", folder, "--json").json()
    assert (again["added"], again["unchanged"]) == ([], added)
    assert assay("list", "--json").json() == listed


def test_a_file_is_read_by_its_bytes_and_not_its_name(assay, tmp_path):
    (tmp_path / "download").write_bytes(make_pdf([KELP_RESULT], stamp="2101.00001v1"))
    (tmp_path / "p.pdf").write_text("<html><body><h1>404 Not Found</h1></body></html>")
    assert assay("add", tmp_path / "download").status == 0
    assert "p.pdf" in assay("add", tmp_path / "p.pdf").refusal()
    assert ids(assay) == ["2101.00001"]


def test_a_corpus_that_grows_keeps_its_first_row(assay, tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    write_corpus(corpus, kelp="Kelp grows in cold water.")
    assay("add", corpus)
    write_corpus(corpus, kelp="Kelp grows in cold water.", rye="Rye rises in a warm oven.")
    assert assay("add", corpus, "--json").json()["added"] == ["rye"]
    assert ids(assay) == ["kelp", "rye"]


def test_collections_are_kept_apart(assay, folder):
    assay("add", folder / "kelp.md", "--collection", "sea")
    [bread] = assay("add", folder / "bread.md", "--json").json()["added"]
    assert ids(assay) == [bread] != ids(assay, "--collection", "sea")
    assert [hit["source_id"] for hit in assay("search", "kelp", "--json").json()] == [bread]


def test_a_file_of_queries_gets_a_line_each(assay, add_notes, tmp_path):
    works = add_notes(kelp=KELP, bread=BREAD)
    (tmp_path / "queries.txt").write_text("rye dough\n\nkelp\n")
    lines = assay("search", "--file", tmp_path / "queries.txt", "-k", 1, "--json").json_lines()
    assert [hit["source_id"] for [hit] in lines] == [works["bread"].source_id, works["kelp"].source_id]


def test_a_removed_source_is_no_longer_found_or_stored(assay, add_notes, space):
    works = add_notes(kelp=KELP, bread=BREAD)
    assay("remove", works["kelp"].source_id)
    assert [hit["source_id"] for hit in assay("search", "kelp", "--json").json()] == [works["bread"].source_id]
    assert not space.store.sources.is_stored(works["kelp"].source_id)


@pytest.mark.parametrize("command", [("ask", QUESTION, "--sources", "library"), ("search", "kelp")])
def test_an_empty_library_says_how_to_add_sources(assay, command):
    assert "`assay add PATH`" in assay(*command).refusal()
    assert assay("runs", "--json").json() == []
