"""Every way of stating claims gives the same notes on them."""

import pytest

NOTHING = "this retracts nothing"


@pytest.mark.parametrize("command", [["fmt"], ["fmt", "--dry-run"], ["repair"]])
def test_a_line_typed_into_the_file_is_noted(repo, command):
    repo.record("api IS service")
    repo.text += "api USES db @ 0%\n"
    assert f"knowledge.cave:4: note: {NOTHING}" in repo.cave(*command).err


def test_an_action_is_noted(repo):
    repo.add("api OWNED-BY team")
    repo.cave("act", "--declare", input="action/flip HAS action: `?v => OWNS REVERSE ?v`")
    result = repo.cave("act", "flip", "v=OWNED-BY", "--json").json("act")
    assert [problem["code"] for problem in result["problems"]] == ["late-declaration"]


def test_alike_notes_are_counted_for_a_reader_and_listed_for_a_program(repo):
    claims = "\n".join(f"api USES db{n} @ 0%" for n in range(1200))
    listed = repo.cave("add", "--dry-run", "--json", input=claims).json("append")["problems"]
    assert len(listed) == 1200
    shown = repo.cave("add", input=claims).err
    assert shown.count(NOTHING) == 5
    assert "note: and 1,195 more like that (retracts-nothing)" in shown
