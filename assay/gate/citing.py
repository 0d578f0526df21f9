"""Citations in MIF's closed shape."""

from assay.schemas.findings import MifCitation
from assay.schemas.sources import Quote


def mif_citation(quote: Quote, role: str) -> MifCitation:
    work = quote.work
    is_paper = bool(work.arxiv_id or work.doi) or work.source == "scholar"
    return MifCitation(
        citation_type="paper" if is_paper else "website" if work.source == "web" else "other",
        role=role,
        title=work.title or work.source_id,
        url=work.locator,
        author=", ".join(work.authors) or None,
        note=quote.quote,
    )


def input_citation(run_id: str, position: int) -> MifCitation:
    """MIF wants a citation, so a user's claim cites its input. That is never evidence."""
    url = f"urn:assay:input:{run_id}:{position + 1}"
    return MifCitation(citation_type="other", role="source", title="The claim as given", url=url)
