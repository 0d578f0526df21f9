"""Step 2: download, read and index arXiv papers. One task a paper; one bad paper does not fail the run."""

from prefect import task

from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.library.library import FETCHED
from assay.schemas.results import Gap
from assay.schemas.sources import Candidate, Work
from assay.sources.arxiv.ids import ArxivId
from assay.sources.arxiv.papers import add_paper, ingest
from assay.tasks.policy import RETRIED
from assay.tasks.workspace import workspace


@task(name="arxiv-ingest", task_run_name="ingest {paper.work.source_id}", **RETRIED)
def ingest_paper(run_id: str, paper: Candidate) -> list[Gap]:
    space = workspace()
    run, work = space.run(run_id), paper.work
    with run.step("arxiv-ingest", work.source_id):
        try:
            snapshot, problems = ingest(
                space.arxiv.client, space.library, paper, FETCHED, parse_timeout=space.settings.parse_timeout
            )
        except SourceUnavailableError as error:
            problems = [f"could not be downloaded ({error})"]
        except UnreadableFileError as error:
            problems = [f"could not be read ({error})"]
        else:
            run.record("arxiv-ingest", "fetch", work.locator, content_hash=snapshot.content_hash)
    gaps = [Gap(topic=work.title, detail=f"{work.source_id}: {p}", category="access_denied") for p in problems]
    for gap in gaps:
        run.record_gap("arxiv-ingest", gap)
    return gaps


@task(name="arxiv-add", task_run_name="add {paper_id}", **RETRIED)
def add_to_library(paper_id: str, collection: str) -> Work:
    space = workspace()
    wanted = ArxivId.parse(paper_id)
    return add_paper(space.arxiv.client, space.library, wanted, collection, space.settings.parse_timeout)
