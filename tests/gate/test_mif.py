import pytest

from assay.gate.remediation import settle
from assay.schemas.base import now
from tests.support import mif
from tests.support.records import claim, evidence, finding

CLAIMS = {
    "falsified": claim(evidence("contradicts")),
    "weakened": claim(evidence("narrows")),
    "inconclusive": claim(on_subject=False),
    "survived": claim(evidence("supports")),
    "pending": claim(outcomes=["failed"]),
}


@pytest.mark.parametrize("outcome", CLAIMS)
def test_a_finding_is_a_valid_mif_record(outcome):
    assert mif.violations(settle(finding(), [CLAIMS[outcome]], now()).model_dump(mode="json")) == []


def test_the_schema_refuses_a_finding_without_citations():
    assert mif.violations(finding().model_dump(mode="json", exclude={"citations"}))
