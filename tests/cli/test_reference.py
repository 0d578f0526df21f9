import re
from pathlib import Path

from assay.settings import Settings

REFERENCE = Path(__file__).parents[2] / "docs" / "reference.md"


def test_the_reference_lists_every_setting_and_no_other():
    listed = re.findall(r"^\| `ASSAY_(\w+)` \|", REFERENCE.read_text(encoding="utf-8"), re.MULTILINE)
    assert [name.lower() for name in listed] == list(Settings.model_fields)
