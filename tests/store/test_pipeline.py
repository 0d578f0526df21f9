from tests.support.notes import KELP, KELP_RESULT, QUESTION


def test_a_question_is_answered_on_postgresql(assay, postgresql, request, monkeypatch, tmp_path, home):
    request.getfixturevalue("prefect_server")  # Not before it is known that the test will run.
    monkeypatch.setenv("ASSAY_DATABASE_URL", postgresql)
    (tmp_path / "kelp.md").write_text(KELP)
    result = assay("ask", QUESTION, "--from", tmp_path, "--sources", "library,arxiv", "--json").json()
    assert [citation["raw_excerpt"] for citation in result["citations"]] == [KELP_RESULT]
    assert assay("replay", result["trace_id"], "--json").json() == result
    assert not (home / "assay.db").exists()
