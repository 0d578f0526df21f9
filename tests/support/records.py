"""Small valid records."""

from assay.gate.citing import input_citation
from assay.schemas.findings import Claim, Evidence, Finding, Provenance, Query
from assay.schemas.sources import Block, Document, Work


def work(source_id: str, **fields) -> Work:
    return Work(**{"source_id": source_id, "title": source_id, "locator": f"urn:assay:{source_id}"} | fields)


def document(source_id: str, *paragraphs: str) -> Document:
    return Document(work=work(source_id), blocks=[Block(text=text) for text in paragraphs])


def evidence(stance: str, credibility: str = "credible", source_id: str = "stone", **fields) -> Evidence:
    place = {"source_id": source_id, "work": work(source_id), "snapshot_id": source_id, "start": 0}
    place["content_hash"] = "0" * 64
    return Evidence(**place | fields, quote="Kelp shrank.", stance=stance, credibility=credibility, strength=0.9)


def claim(*found: Evidence, outcomes=("ran",), on_subject: bool = True, testable: bool = True) -> Claim:
    return Claim(
        text="Kelp grows.",
        criterion="It shrinks.",
        testable=testable,
        queries=[Query(text="kelp", source="library", outcome=outcome) for outcome in outcomes],
        passages_on_subject=["stone:0"] if on_subject else [],
        evidence=list(found),
    )


def finding(trust: str = "user_stated", id: str = "urn:mif:test:1", content: str = "Kelp grows.") -> Finding:
    return Finding(id=id, content=content, citations=[input_citation("test", 0)], provenance=Provenance(trust=trust))
