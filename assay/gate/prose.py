"""The rules that a written sentence must meet to stand in for findings."""

import re
from collections.abc import Mapping, Sequence

from assay.schemas.findings import Finding
from assay.text.figures import figures_missing_from

_CITATION_OR_LINK = re.compile(r"\[[\d,\s–-]+\]|\w+://\S+|\bwww\.\S+")


def prose_fault(text: str, finding_ids: Sequence[str], sayable: Mapping[str, Finding]) -> str | None:
    if not text.strip() or not finding_ids or not all(finding_id in sayable for finding_id in finding_ids):
        return "it is tied to no finding that may be asserted"
    said = "\n".join(sayable[finding_id].content for finding_id in finding_ids)
    if added := figures_missing_from(text, said):
        return f"it adds the figure {added[0].text}"
    if any(mark not in said for mark in _CITATION_OR_LINK.findall(text)):
        return "it adds a citation or an address"
    return None
