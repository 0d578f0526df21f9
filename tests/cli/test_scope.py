"""`--collection` and `--only` keep projects apart. The rival note would dispute any answer that it leaked into."""

import pytest

from tests.support.notes import BREAD, KELP, KELP_RESULT, QUESTION, RIVAL, TRUE_CLAIM

LIBRARY = ("--sources", "library", "--depth", "shallow", "--json")


@pytest.fixture
def add(assay, tmp_path):
    def add_note(text, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.md"
        path.write_text(text)
        [source_id] = assay("add", path, "--json", *options).json()["added"]
        return source_id

    return add_note


@pytest.fixture(params=["collection", "only"])
def scope(request, add):
    """Options that choose the kelp and bread notes, and leave out the rival."""
    add(RIVAL)
    if request.param == "only":
        return "--only", add(BREAD), add(KELP)
    for text in (BREAD, KELP):
        add(text, "--collection", "sea")
    return "--collection", "sea"


def test_search_stays_in_scope(assay, scope):
    hits = assay("search", QUESTION, "--json", *scope).json()
    assert [hit["title"] for hit in hits] == ["Kelp growth in cold water", "Rising times of rye bread"]


@pytest.mark.usefixtures("prefect_server")
def test_ask_stays_in_scope(assay, scope):
    result = assay("ask", QUESTION, *LIBRARY, *scope).json()
    assert [citation["raw_excerpt"] for citation in result["citations"]] == [KELP_RESULT]
    assert "does not increase" not in str(result["findings"])
    assert result["disputes"] == []


@pytest.mark.usefixtures("prefect_server")
def test_check_stays_in_its_collection(assay, add):
    add(RIVAL)
    add(KELP, "--collection", "sea")
    finding = assay("check", TRUE_CLAIM, *LIBRARY, "--collection", "sea").json()
    assert finding["extensions"]["harness"]["verification"]["verdict"] == "survived"
    assert "Kelp growth revisited" not in str(finding)


def test_only_cannot_reach_into_another_collection(assay, add):
    add(BREAD)
    kelp = add(KELP, "--collection", "sea")
    assert kelp in assay("search", "kelp", "--only", kelp).refusal()
