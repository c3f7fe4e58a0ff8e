"""One row from a clock that is far ahead dates every later row, and each command says so."""

import pytest

from cave_git.language import ids
from cave_git.language.periods import DAY


def commit_ahead(repo, days):
    repo.text += f";@ {ids.floor(ids.now() + int(days * DAY))}-7000-8000-{1:012}\nweb IS service\n"
    repo.save()


@pytest.mark.parametrize("command", [("add", "-c", "a USES b"), ("status",), ("doctor",)])
@pytest.mark.parametrize(("days", "is_noted"), [(365, True), (0.5, False)])
def test_a_row_in_the_future_is_noted(repo, command, days, is_noted):
    commit_ahead(repo, days)
    result = repo.cave(*command)
    for words in ("a query as of today misses them", "never rewrite pushed history"):
        assert (words in result.out + result.err) == is_noted


def test_the_gate_does_not_advise_rewriting_what_is_pushed(repo):
    commit_ahead(repo, 365)
    assert "never rewrite pushed history" in repo.cave("gate", "HEAD^..", status=1).err
