import pytest

from tests.reports.runs import HOSTILE, Runs


@pytest.fixture
def runs():
    return Runs()


@pytest.fixture(params=["question", "claims", "draft"])
def hostile_run(request):
    return getattr(Runs(HOSTILE), request.param)()
