import json

import pytest

from assay.engines.base import Judgement, Label
from assay.engines.local import LocalEngine
from assay.schemas.findings import Finding
from tests.support.arxiv_server import API
from tests.support.http_server import USUAL
from tests.support.notes import FALSE_CLAIM, KELP, KELP_RESULT, RIVAL_RESULT, TRUE_CLAIM, UNRELATED_CLAIM

LIBRARY = ("--sources", "library", "--json")
CLAIMS = [TRUE_CLAIM, FALSE_CLAIM, UNRELATED_CLAIM]
FILES = {
    "claims.txt": "\n".join(CLAIMS),
    "claims.csv": "id,claim\n" + "".join(f"{number},{claim}\n" for number, claim in enumerate(CLAIMS)),
    "claims.jsonl": "".join(json.dumps({"claim": claim}) + "\n" for claim in CLAIMS),
}


def findings(outcome, status=0):
    return [Finding.model_validate(line) for line in outcome.json_lines(status)]


def label_as(monkeypatch, stance, quote):
    """Scripts the engine's one opinion, so that a test is of the gate and not of a model."""

    def judge(_engine, _claim, passages, *_):
        key = passages[0].key
        return Judgement(on_subject=[key], labels=[Label(passage_key=key, quote=quote, stance=stance, strength=0.9)])

    monkeypatch.setattr(LocalEngine, "judge", judge)


def fail_after_the_probe(arxiv):
    arxiv.script(API, USUAL, *[503] * 50)


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_claims_gets_verdicts_in_its_order(assay, add_notes, tmp_path, name):
    add_notes(kelp=KELP)
    (tmp_path / name).write_text(FILES[name])
    true, false, unrelated = checked = findings(assay("check", "--file", tmp_path / name, *LIBRARY))
    assert [finding.content for finding in checked] == CLAIMS
    assert (true.verdict, true.assay.status, true.assay.support) == ("survived", "active", "supported by 1 work")
    assert (false.verdict, false.assay.status) == ("falsified", "quarantined")
    assert [item.quote for item in false.evidence("contradicts")] == [KELP_RESULT]
    assert (unrelated.verdict, unrelated.attempted) == ("inconclusive", True)


def test_a_narrowed_claim_loses_trust_and_gains_its_qualifier(assay, add_notes, monkeypatch):
    add_notes(kelp=KELP)
    label_as(monkeypatch, "narrows", KELP_RESULT)
    [finding] = findings(assay("check", TRUE_CLAIM, *LIBRARY))
    assert (finding.verdict, finding.provenance.trust) == ("weakened", "low_confidence")
    assert [quote.quote for quote in finding.assay.qualifiers] == [KELP_RESULT]


def test_a_quote_that_is_not_in_the_source_gets_no_verdict(assay, add_notes, monkeypatch):
    add_notes(kelp=KELP)
    label_as(monkeypatch, "contradicts", RIVAL_RESULT)
    [finding] = findings(assay("check", TRUE_CLAIM, *LIBRARY), status=3)
    assert (finding.attempted, finding.evidence()) == (False, [])


@pytest.mark.parametrize(
    ("options", "covered"), [((), ["arxiv", "library"]), (("--drop-source", "arxiv"), ["library"])]
)
def test_a_failed_counter_search_keeps_the_round_until_it_is_resumed(assay, add_notes, arxiv, options, covered):
    add_notes(kelp=KELP)
    fail_after_the_probe(arxiv)
    outcome = assay("check", TRUE_CLAIM, "--sources", "library,arxiv", "--json")
    [pending] = findings(outcome, status=3)
    assert (pending.verdict, pending.assay.status, pending.attempted) == ("inconclusive", "pending", False)
    assert "falsification-gate: deferred (arXiv unavailable" in outcome.err

    arxiv.recover()
    [settled] = findings(assay("resume", pending.assay.trace_id, *options, "--json"))
    assert (settled.id, settled.verdict, settled.verification.sources_covered) == (pending.id, "survived", covered)


def test_the_last_source_with_anything_in_it_cannot_be_dropped(assay, arxiv):
    fail_after_the_probe(arxiv)
    [pending] = findings(assay("check", TRUE_CLAIM, "--sources", "library,arxiv", "--json"), status=3)
    assert "library is empty" in assay("resume", pending.assay.trace_id, "--drop-source", "arxiv").refusal()
    assert assay("runs", "--json").json()[0]["request"]["sources"] == ["library", "arxiv"]


def test_claims_past_the_budget_wait_for_a_higher_one(assay, add_notes, tmp_path):
    add_notes(kelp=KELP)
    (tmp_path / "claims.txt").write_text(f"{TRUE_CLAIM}\n{FALSE_CLAIM}")
    outcome = assay("check", "--file", tmp_path / "claims.txt", "--claim-budget", 1, *LIBRARY)
    first, second = findings(outcome, status=3)
    assert (first.attempted, second.attempted) == (True, False)
    assert "gap (budget_exhausted)" in outcome.err

    kept, finished = findings(assay("resume", first.assay.trace_id, "--claim-budget", 2, "--json"))
    assert (kept, finished.verdict) == (first, "falsified")
    assert "falsified" in assay("replay", first.assay.trace_id).out


def test_a_partial_counter_search_is_not_survived(assay, arxiv, space, monkeypatch):
    for paper in ("2101.00001", "2101.00002"):
        arxiv.add(paper, "Kelp", TRUE_CLAIM)
    arxiv.empty_later_pages = True
    monkeypatch.setattr(space.arxiv.client, "_page_size", 1)
    [pending] = findings(assay("check", TRUE_CLAIM, "--sources", "arxiv", "--json"), status=3)
    assert not pending.attempted
    assert "only 1 of 2 results arrived" in pending.verification.verdict_basis
