"""Data that lies beside the checkout, and that is not ours to include."""

from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared" / "data"
SHARED_PAPERS = SHARED / "papers"
needs_shared_papers = pytest.mark.skipif(not SHARED_PAPERS.is_dir(), reason="needs the shared papers")
