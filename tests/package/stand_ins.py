"""Small files and servers for the names that the docs' commands use."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import docx

from assay.settings import Settings
from tests.support.http_server import Response
from tests.support.notes import FALSE_CLAIM, KELP, KELP_RESULT, RIVAL_RESULT, TRUE_CLAIM
from tests.support.pdfs import make_pdf
from tests.support.scholar_servers import CrossrefServer, EuropePmcServer, OpenAlexServer, jats
from tests.support.site_server import SiteServer, page
from tests.support.web_servers import WikipediaServer

DOI = "10.1371/journal.pmed.0020124"
PAPERS = {
    "1810.04805": "We find that next sentence prediction helps BERT, a masked language model, in pre-training.",
    "2106.09685": "We find that LoRA is as good as full fine-tuning.",
    "2304.08109": "We find that Adam generalises as well as SGD.",
}
CITING = "Cold water increases kelp growth"


def _corpus(texts: dict[str, str]) -> str:
    return "\n".join(json.dumps({"id": key, "title": f"Paper {key}", "text": text}) for key, text in texts.items())


TEXTS = {
    "papers/corpus.jsonl": _corpus(PAPERS),
    "kelp/corpus.jsonl": _corpus({"reed-21": KELP_RESULT, "stone-23": RIVAL_RESULT}),
    "notes.md": KELP,
    "draft.md": f"{CITING} (Reed, 2021).\n",
    "queries.txt": "kelp growth\nmasked language model\n",
    "claims.csv": f"claim\n{TRUE_CLAIM}\n{FALSE_CLAIM}\n",
    "claims.txt": f"{TRUE_CLAIM}\n{FALSE_CLAIM}\n",
    "refs.bib": f"@article{{reed, title = {{Kelp in tanks}}, author = {{Mia Reed}}, year = 2020, doi = {{{DOI}}}}}",
    "paper.tex": f"\\begin{{document}}\n{CITING} \\cite{{reed}}.\n\\bibliography{{refs}}\n\\end{{document}}\n",
}


def write_files(folder: Path) -> None:
    for name, text in TEXTS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "paper.pdf").write_bytes(make_pdf(["# Training\n\nWe trained the model on 8 GPUs."], title="Training"))
    draft = docx.Document()
    draft.add_paragraph(f"{CITING} (Reed, 2021).")
    draft.save(folder / "paper.docx")


@contextmanager
def outside_world(arxiv, claude, monkeypatch) -> Iterator[dict[str, str]]:
    """Gives the docs' web addresses, each with the one to use in its place."""
    for paper_id in ("1810.04805v2", "math/9404236", "1706.03762"):
        arxiv.add(paper_id, f"Paper {paper_id}", "A study.", make_pdf([f"# Results\n\nWe prove theorem {paper_id}."]))
    claude.always("/v1/models/", Response.json({"type": "model", "id": Settings().claude_model}))
    kinds = {
        "WIKIPEDIA": WikipediaServer,
        "EUROPE_PMC": EuropePmcServer,
        "OPENALEX": OpenAlexServer,
        "CROSSREF": CrossrefServer,
    }
    with ExitStack() as stack:
        servers = {name: stack.enter_context(kind()) for name, kind in kinds.items()}
        for name, server in servers.items():
            monkeypatch.setenv(f"ASSAY_{name}_URL", server.url)
        text = jats(Results=KELP_RESULT)
        servers["EUROPE_PMC"].add(DOI, "Kelp in tanks", "We grew kelp.", authors=["Mia Reed"], xml=text)
        servers["CROSSREF"].add(DOI)
        site = stack.enter_context(SiteServer())
        yield {"https://example.org/report": site.put("/report", page("Urchins graze on kelp forests."))}
