import pytest

from tests.faults.texts import LAYOUTS, set_up


@pytest.fixture(scope="session", params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture(scope="session")
def _stock(tmp_path_factory, layout):
    repo = set_up(tmp_path_factory.mktemp(layout) / "repo", layout)
    repo.record("a USES db")
    repo.record("b USES db")
    repo.cave("query", "a USES ?x")
    return repo


@pytest.fixture
def stocked(_stock, tmp_path):
    """In each layout: two committed claims, about `a` and `b`, and a warm scratch store."""
    return _stock.copy(tmp_path / "repo")
