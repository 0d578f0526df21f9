"""Step 2: download, read and index the papers and pages that gather chose. One task each; a bad one is a gap."""

from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.schemas.results import Gap
from assay.schemas.sources import Candidate, Work
from assay.sources.arxiv.ids import ArxivId
from assay.sources.arxiv.papers import add_paper
from assay.tasks.fetching import fetch
from assay.tasks.policy import step
from assay.tasks.workspace import workspace


@step("arxiv-ingest")
def ingest_paper(run_id: str, paper: Candidate) -> list[Gap]:
    space = workspace()
    run, work = space.run(run_id), paper.work
    with run.step("arxiv-ingest", work.source_id):
        try:
            _, problems = fetch(space, run, "arxiv-ingest", paper)
        except SourceUnavailableError as error:
            problems = [f"could not be downloaded ({error})"]
        except UnreadableFileError as error:
            problems = [f"could not be read ({error})"]
    name = work.source_id if work.source == "arxiv" else work.locator
    gaps = [Gap(topic=work.title, detail=f"{name}: {p}", category="access_denied") for p in problems]
    for gap in gaps:
        run.record_gap("arxiv-ingest", gap)
    return gaps


@step("arxiv-add")
def add_to_library(paper_id: str, collection: str) -> Work:
    space = workspace()
    wanted = ArxivId.parse(paper_id)
    return add_paper(space.arxiv.client, space.library, wanted, collection, space.settings.parse_timeout)
