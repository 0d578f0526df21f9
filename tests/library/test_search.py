import numpy as np
import pytest

from assay.library.files import add_paths
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.store.passages import Scope
from tests.support import cli
from tests.support.notes import BREAD, KELP, KELP_RESULT, note
from tests.support.pdfs import make_pdf

LIBRARY = Scope(DEFAULT_COLLECTION)


def best(space, query, scope=LIBRARY):
    return space.library.search(query, scope, 1)[0]


def add(space, path, collection=DEFAULT_COLLECTION):
    return add_paths(space.library, [path], collection, parse_timeout=60)


def indexed(space):
    """The keys that Chroma itself holds."""
    with space.library._vectors._open(DEFAULT_COLLECTION, space.store.sources.revision(DEFAULT_COLLECTION)) as index:
        return sorted(index.get(include=[])["ids"])


def test_search_goes_by_meaning_and_by_keyword(space, add_notes):
    works = add_notes(kelp=KELP, bread=BREAD, part=note("Parts", "Al Cole", "The pump takes gasket XQ7731."))
    found = best(space, "seaweed in a chilly sea")
    assert (found.text, found.section, found.work.byline) == (KELP_RESULT, "Results", "Reed (2021)")
    assert best(space, "XQ7731").work == works["part"]
    assert best(space, "kelp", Scope(DEFAULT_COLLECTION, (works["bread"].source_id,))).work == works["bread"]


def test_text_after_a_blank_cover_keeps_its_page(space, tmp_path):
    pages = ["", "# Method\n\nWe planted wheat on twelve farms.", "# Results\n\nYield rose 14% on the treated plots."]
    (tmp_path / "wheat.pdf").write_bytes(make_pdf(pages))
    add(space, tmp_path)
    found = best(space, "How much did yield rise?")
    assert ("Yield rose 14%" in found.text, found.page) == (True, 3)


def test_pdfs_added_at_once_read_the_same_as_one_by_one(space, tmp_path):
    for number in range(8):
        text = f"# Results\n\nPlot {number} gave {number + 10} sacks of barley."
        (tmp_path / f"{number}.pdf").write_bytes(make_pdf([text], title=f"Barley trial {number}"))
    add(space, tmp_path, "together")
    for path in tmp_path.iterdir():
        add(space, path, "singly")
    together, singly = ({h.snapshot_id for h in space.store.sources.holdings(name)} for name in ("together", "singly"))
    assert len(together) == 8
    assert together == singly


def test_more_passages_than_chroma_takes_at_once_are_all_stored_once(space, tmp_path, monkeypatch):
    with space.library._vectors._connect() as client:
        farms = client.get_max_batch_size() // 100 + 1
    for farm in range(farms):
        (tmp_path / f"{farm}.md").write_text("".join(f"## Plot {n}\n\nIt gave {farm} sacks.\n\n" for n in range(100)))
    # Embedding thousands of passages would take most of a minute, and the limit is Chroma's.
    directions = np.random.default_rng(0)
    monkeypatch.setattr(space.models.embedder, "embed_passages", lambda texts: directions.random((len(texts), 8)))
    add(space, tmp_path)
    keys, revision = sorted(space.library.passages.keys(LIBRARY)), space.store.sources.revision(DEFAULT_COLLECTION)
    assert len(keys) == farms * 100
    assert indexed(space) == keys

    assert len(add(space, tmp_path).unchanged) == farms
    assert space.store.sources.revision(DEFAULT_COLLECTION) == revision


def test_an_open_library_finds_what_another_process_adds(space, add_notes, tmp_path):
    add_notes(bread=BREAD)
    assert best(space, "seaweed").work.authors == ["Ida Baker"]
    (tmp_path / "kelp.md").write_text(KELP)
    assert cli.in_subprocess("add", tmp_path).status == 0
    assert best(space, "seaweed").text == KELP_RESULT  # No keyword matches, so this is Chroma's answer.


@pytest.mark.parametrize("query", ['"kelp" AND (NOT', "kelp* NEAR/3 -growth", "kelp's 100% growth: a/b"])
def test_search_syntax_in_a_query_is_only_text(space, add_notes, query):
    add_notes(kelp=KELP)
    assert best(space, query).text == KELP_RESULT


def test_a_deleted_index_is_rebuilt(space, add_notes, home):
    add_notes(kelp=KELP)
    (home / "chroma").rename(home / "discarded")
    assert best(space, "seaweed").text == KELP_RESULT


def test_an_edited_file_replaces_its_old_text(space, add_notes):
    add_notes(kelp=KELP)
    add_notes(kelp=KELP.replace("increases", "doubles"))
    assert [p.text for p in space.library.search("kelp", LIBRARY, 5)] == [KELP_RESULT.replace("increases", "doubles")]
    assert len(indexed(space)) == 1
