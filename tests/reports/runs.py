"""Finished runs of each kind, made with the real store, rules and answer but with no model."""

from uuid import uuid4

from assay.gate.citing import input_citation
from assay.gate.disputes import find_disputes
from assay.gate.remediation import defer, settle
from assay.library.quotes import quote_at
from assay.reports.answer import Answer
from assay.runs.run import Run
from assay.schemas.base import now
from assay.schemas.drafts import Attribution, DraftBlock, DraftSentence, Manuscript, Place
from assay.schemas.findings import Claim, Evidence, Finding, Query
from assay.schemas.requests import Request
from assay.schemas.results import ConfidenceFactors, CostMetadata, DiscoveryEvent, Gap, OpenQuestion, Result, Statement
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Block, Document, Holding, Work
from assay.settings import load_settings
from assay.store import Store

HOSTILE = (
    " </title></style><script>alert(1)</script><img src=x onerror=alert(1)>\"'> [x](javascript:alert(1)) ![i](x.png)"
    " | `a` {{7*7}} \\input{x} }% \x1b[2J\x9b\u202e\nER  - \n@misc{x,\n# " + "W" * 60
)
BEFORE, AFTER = "We grew kelp in tanks.", "The effect held for a year."
GROWS, SHRINKS = "We find that cold water increases kelp growth.", "We find that cold water slows kelp growth."
LIGHT, DEPTH = "We find that light helps kelp.", "Light made no difference below ten metres."
URCHINS, RYE = "We find that urchins eat kelp.", "We find that rye is blue."
FOLDER = "/home/Jo Doe/secret project/"


class Runs:
    """`noise` is put after every text that a user, a source or a model could write."""

    def __init__(self, noise=""):
        self.noise, self.settings = noise, load_settings()
        self.store = Store(self.settings)
        arxiv = {"arxiv_id": "2101.00001", "version": "v2", "locator": "https://arxiv.org/abs/2101.00001v2"}
        self.reed = self._source("2101.00001", "Mia Reed", 2021, [GROWS, LIGHT, URCHINS, RYE], **arxiv)
        journal = {"doi": "10.1000/kelp_1" + noise, "venue": "Journal of Kelp" + noise}
        self.stone = self._source(
            "stone", "Omar Stone", 2023, [SHRINKS, DEPTH], locator="javascript:alert(1)", **journal
        )

    def question(self):
        run = self.start("Does cold water increase kelp growth?" + self.noise)
        light, urchins, rye = (self.quote(self.reed, text) for text in (LIGHT, URCHINS, RYE))
        grows, shrinks = self.quote(self.reed, GROWS), self.quote(self.stone, SHRINKS)
        findings = [
            self.finding(run, 0, grows.attributed, grows, contradicts=shrinks),
            self.finding(run, 1, shrinks.attributed, shrinks, contradicts=grows),
            self.finding(run, 2, light.attributed, light, narrows=self.quote(self.stone, DEPTH)),
            self.finding(run, 3, urchins.attributed, urchins),
            self.finding(run, 4, rye.attributed, rye, contradicts=urchins),
        ]
        text, ids = "Light helps kelp, and urchins eat it." + self.noise, [findings[2].id, findings[3].id]
        return self.publish(run, findings, [Statement(role="finding", text=text, finding_ids=ids, written=True)])

    def claims(self):
        run, shrinks = self.start(), self.quote(self.stone, SHRINKS)
        findings = [
            self.finding(run, 0, "Kelp likes it warm.", contradicts=self.quote(self.reed, GROWS)),
            self.finding(run, 1, "Urchins eat kelp.", supports=self.quote(self.reed, URCHINS)),
            self.finding(run, 2, "Cold helps.", supports=self.quote(self.reed, GROWS), contradicts=shrinks),
            self.finding(run, 3, "Otters eat urchins.", error=f"cannot read {FOLDER}index.db"),
        ]
        return self.publish(run, findings)

    def draft(self):
        run, grows = self.start(), self.quote(self.reed, GROWS)
        rows = [
            (
                "Reed (2021) found that cold helps.",
                "supported",
                grows,
                {"contradicts": self.quote(self.stone, SHRINKS)},
            ),
            ("Reed (2021) found that rye is red.", "misquoted", self.quote(self.reed, RYE), {}),
            ("Ames (1999) counted otters.", "source_missing", None, {}),
            ("Kelp likes it warm.", "uncited", None, {"contradicts": grows}),
            ("Stone (2023) weighed fronds.", None, None, {"error": "the library was locked"}),
        ]
        findings = []
        for at, (text, status, quote, evidence) in enumerate(rows):
            finding = self.finding(run, at, text, **evidence)
            finding.assay.sentence = self._sentence(text, at + 3, claim=text, reports=status != "uncited")
            detail = f"It was looked up in {FOLDER}refs.bib.{self.noise}"
            finding.assay.attribution = status and Attribution(status=status, detail=detail, quote=quote)
            findings.append(finding)
        sentences = [finding.assay.sentence for finding in findings]
        blocks = [
            DraftBlock(level=1, sentences=[self._sentence("Background", 1)]),
            DraftBlock(sentences=[self._sentence("We begin with the sea.", 2), *sentences[:2]]),
            DraftBlock(sentences=sentences[2:]),
        ]
        warnings = [f"/srv/group/old.bib was not found.{self.noise}"]
        title = "On kelp" + self.noise
        run.memos.put("draft", Manuscript(name=f"{FOLDER}paper.md", title=title, blocks=blocks, warnings=warnings))
        return self.publish(run, findings)

    def unfinished(self):
        return self.start("Why?")

    def quote(self, snapshot, text):
        start = snapshot.text.index(text)
        return quote_at(snapshot, start, start + len(text + self.noise))

    def publish(self, run, findings, prose=()):
        noise, is_question = self.noise, bool(run.request.question)
        with run.step("falsify"):
            run.commit_findings(findings)
            run.record("falsify", "gate_run", f"read {FOLDER}notes.md")
        disputes = find_disputes(findings, one_question=is_question)
        answer = Answer(findings, disputes, is_question=is_question, searched_anything=True, write=lambda _: prose)
        factors = dict.fromkeys(ConfidenceFactors.model_fields, 0) | {"source_authority": "high", "recency": None}
        spent = {"tokens_used": 1200, "iterations_run": 1, "wall_time_sec": 75, "estimated_cost_usd": 0.042}
        result = Result(
            question=run.summary.subject,
            status="complete" if all(finding.attempted for finding in findings) else "partial",
            answer=answer.text,
            statements=answer.statements,
            findings=findings,
            disputes=disputes,
            citations=answer.citations,
            gaps=[Gap(topic="kelp", detail="One paper is behind a paywall." + noise, category="access_denied")],
            discovery_events=[DiscoveryEvent(type="new_source", query="otters" + noise, reason="See otters." + noise)],
            open_questions=[OpenQuestion(question="How cold?" + noise, context="Unsaid." + noise, priority="high")],
            confidence=0.4,
            confidence_factors=ConfidenceFactors(**factors),
            cost_metadata=CostMetadata(**spent, budget_exhausted=False, model_id="a-model" + noise),
            searched="Searched your library only (2 sources).",
            trace_id=run.id,
        )
        self.store.runs.save_result(result)
        return Run(self.store, self.settings.home, run.id)

    def start(self, question=None):
        request = Request(question=question and "A question?", sources=["library"])
        return Run.start(self.store, self.settings.home, str(uuid4()), request, question or "paper.md")

    def _source(self, source_id, author, year, results, **fields):
        title = f"Kelp in {year}{self.noise}"
        work = Work(source_id=source_id, title=title, authors=[author + self.noise], year=year, **fields)
        blocks = [Block(kind="heading", text="Results" + self.noise, level=1, number="3", page=4)]
        blocks += [Block(text=f"{BEFORE} {result}{self.noise} {AFTER}", page=4) for result in results]
        snapshot = Snapshot.of(Document(work=work, blocks=blocks), {})
        self.store.sources.save(snapshot)
        place = {"collection": "default", "origin": "added", "added_at": now(), "path": f"{FOLDER}{source_id}.pdf"}
        self.store.sources.hold(Holding(work=work, snapshot_id=snapshot.id, **place))
        return snapshot

    def _sentence(self, text, line, **fields):
        return DraftSentence(text=text + self.noise, place=Place(file=f"{FOLDER}paper.md", line=line), **fields)

    def finding(self, run, position, content, own=None, error=None, **stances):
        content += "" if own else self.noise
        finding = Finding(id=run.finding_id(position), content=content, citations=[input_citation(run.id, position)])
        finding.assay.quotes = [own] if own else []
        outcome = {"outcome": "failed", "error": error + self.noise} if error else {"outcome": "ran", "hits": ["stone"]}
        claim = Claim(
            text=content,
            criterion="The opposite is measured." + self.noise,
            queries=[Query(text="kelp failed replication" + self.noise, source="library", **outcome)],
            passages_on_subject=["stone:0"],
            evidence=[
                Evidence(**quote.model_dump(), stance=stance, credibility="credible", strength=0.9)
                for stance, quote in stances.items()
            ],
        )
        return defer(finding, outcome["error"], [claim]) if error else settle(finding, [claim], now())
