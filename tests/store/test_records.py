import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from assay.errors import InputError, StoreError
from assay.gate.remediation import settle
from assay.library.library import snapshot_of
from assay.runs.run import Run
from assay.schemas.base import now
from assay.schemas.requests import Request
from assay.schemas.runs import Event
from assay.schemas.sources import Holding, Passage
from assay.store.passages import IndexedPassage, PassageStore, Scope
from tests.support.records import claim, document, evidence, finding

ID = finding().id
GATE_RUN = Event(step="falsify", action="gate_run", decision="survived")


def start(store, home, run_id="run-1"):
    return Run.start(store, home, run_id, Request(sources=["library"]), "Kelp grows.")


def hold(store, source_id, text, collection="sea"):
    snapshot = snapshot_of(document(source_id, text))
    store.sources.save(snapshot)
    shared = {"work": snapshot.work, "snapshot_id": snapshot.id}
    passage = Passage(**shared, kind="text", section=None, page=None, start=0, text=text)
    PassageStore(store.database, "model").save([IndexedPassage(passage, b"\0\1")], [text])
    store.sources.hold(Holding(**shared, collection=collection, origin="added", added_at=now()))
    return passage


def stamp(store, run, owner, *found):
    return store.findings.commit_round(run.id, settle(finding(), [claim(*found)], now()), owner, GATE_RUN)


@pytest.fixture
def run(store, home):
    run = start(store, home)
    run.commit_findings([finding()])
    return run


def test_keywords_match_by_stem_within_a_scope_and_an_embedder(store):
    both, one = hold(store, "both", "Kelp forests grow."), hold(store, "one", "Pine forests burn.")
    hold(store, "rye", "Rye dough rises.")
    hold(store, "elsewhere", "Kelp forests grow.", "land")
    passages = PassageStore(store.database, "model")
    assert list(passages.match(Scope("sea"), ["kelp", "forest", 'a"b'], 5)) == [both.key, one.key]
    assert list(passages.match(Scope("sea", ("one",)), ["forest"], 5)) == [one.key]
    assert passages.get([both.key]) == {both.key: (both, b"\0\1")}
    assert PassageStore(store.database, "another model").match(Scope("sea"), ["kelp"], 5) == {}


def test_cited_text_outlives_removal_until_it_is_purged(store, run):
    cited = hold(store, "stone", "Kelp shrank.").snapshot_id
    store.findings.lease(ID, "me", 60)
    stamp(store, run, "me", evidence("contradicts", snapshot_id=cited))

    assert store.sources.remove("sea", "stone", purge=False) == [run.id]
    assert PassageStore(store.database, "model").match(Scope("sea"), ["kelp"], 5) == {}
    assert store.sources.read_snapshot(cited).text == "Kelp shrank."

    assert store.sources.remove("sea", "stone", purge=True) == [run.id]
    with pytest.raises(StoreError, match="purged"):
        store.sources.read_snapshot(cited)


def test_purging_spares_another_collection(store):
    for collection in ("sea", "land"):
        passage = hold(store, "stone", "Kelp shrank.", collection)
    store.sources.remove("sea", "stone", purge=True)
    assert store.sources.sizes() == {"land": 1}
    assert PassageStore(store.database, "model").keys(Scope("land")) == [passage.key]


def test_a_retry_finds_its_run_and_its_findings_again(store, home, run):
    again = start(store, home)
    assert again.commit_findings([finding(id="urn:mif:test:2")]) == [ID]
    assert [(found.trace_id, found.findings) for found in store.runs.latest()] == [(run.id, 1)]
    assert [event.action for event in store.runs.events(run.id)] == ["run_started"]


def test_findings_are_committed_together_or_not_at_all(store, home, run):
    other = start(store, home, "run-2")
    rivals = [finding(id="urn:mif:test:2"), finding(id="urn:mif:test:3")]
    for successor in rivals:
        successor.assay.supersedes = "urn:mif:test:1"
    with pytest.raises(IntegrityError, match="supersedes"):
        other.commit_findings(rivals)
    assert not other.has_findings


def test_a_run_is_found_by_an_unambiguous_prefix(store, home, run):
    assert store.runs.find("run").trace_id == run.id
    start(store, home, "run-2")
    with pytest.raises(InputError, match="More than one"):
        store.runs.find("run")


def test_a_verdict_is_stamped_once_and_only_by_the_leaseholder(store, run):
    assert store.findings.lease(ID, "me", 60)
    assert not store.findings.lease(ID, "you", 60)
    assert not stamp(store, run, "you")
    assert store.runs.events(run.id, "gate_run") == []

    assert stamp(store, run, "me")
    assert not store.findings.lease(ID, "me", 60)
    assert not stamp(store, run, "me", evidence("contradicts"))
    assert store.findings.get(ID).verdict == "survived"
    assert store.runs.events(run.id, "gate_run") == [GATE_RUN]


def test_an_expired_lease_passes_to_another_worker(store, run):
    store.findings.lease(ID, "me", -1)
    assert store.findings.lease(ID, "you", 60)
    assert not stamp(store, run, "me")
    assert stamp(store, run, "you")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE findings SET verdict = 'falsified'",
        "UPDATE findings SET attempted_at = NULL",
        "UPDATE findings SET record = '{}'",
        "UPDATE findings SET content = 'Kelp sings.'",
        "DELETE FROM findings",
    ],
)
def test_the_database_itself_refuses_to_change_a_stamped_verdict(store, run, statement):
    assert store.findings.lease(ID, "me", 60)
    assert stamp(store, run, "me")
    stamped = store.findings.get(ID)
    with pytest.raises(IntegrityError, match="a stamped verdict is final"), store.database.write() as connection:
        connection.execute(text(statement))
    assert store.findings.get(ID) == stamped
