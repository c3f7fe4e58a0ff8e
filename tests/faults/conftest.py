import pytest

from tests.faults.texts import LAYOUTS, set_up


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture
def stocked(tmp_path, layout):
    """In each layout: two committed claims, about `a` and `b`, and a warm scratch store."""
    repo = set_up(tmp_path / "repo", layout)
    repo.record("a USES db")
    repo.record("b USES db")
    repo.cave("query", "a USES ?x")
    return repo
