import pytest


@pytest.fixture
def causes(repo):
    """The ids of three committed claims: a, b and c each CAUSE outage."""
    ids = repo.add("a CAUSE outage", "b CAUSE outage", "c CAUSE outage")
    repo.save()
    return ids
