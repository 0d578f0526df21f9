"""PaperQA2 without its LLM steps. It runs in an environment of its own: see `benchmarks/library.py`.

    python paperqa_peer.py default|tuned PAPERS_FOLDER QUESTIONS_FILE

Prints when ingestion ended, and the passages that it retrieves for each question, as JSON.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from paperqa import Docs, Settings

READERS = {
    "default": {"chunk_chars": 5000, "overlap": 250},
    "tuned": {"chunk_chars": 1000, "overlap": 100, "use_block_parsing": True},
}


async def main(setting: str, papers: Path, questions: Path) -> None:
    parsing = {"use_doc_details": False, "multimodal": False, "reader_config": READERS[setting]}
    settings = Settings(embedding="st-all-MiniLM-L6-v2", parsing=parsing)
    embedder, docs = settings.get_embedding_model(), Docs()
    for path in sorted(papers.glob("*.pdf")):
        await docs.aadd(path, citation=path.stem, docname=path.stem, settings=settings, embedding_model=embedder)
    ingested_at = time.time()
    retrieved = [
        [found.text for found in await docs.retrieve_texts(question, 20, settings, embedder)]
        for question in questions.read_text(encoding="utf-8").splitlines()
    ]
    print(json.dumps({"ingested_at": ingested_at, "retrieved": retrieved}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
