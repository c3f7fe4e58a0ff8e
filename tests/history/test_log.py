import re

import pytest

from tests.support import annotate


@pytest.fixture
def kb(repo):
    repo.text = annotate("1 api HAS owner: red\n2 web USES api\n3 web HAS owner: red")
    repo.save()
    repo.text += annotate("4 api HAS owner: blue\n5 web USES api @ 0% ; moved off")
    repo.save()
    repo.text += annotate("6 rule/x HAS derive-watermark: 1\n7 cafe IS place")
    return repo


def numbers(result):
    return [int(found[1]) if (found := re.search(r"\[(\d+)]", x)) else None for x in result.lines]


def test_a_match_shows_its_whole_series_with_each_commit(kb):
    first, second = (
        kb.git(
            "log",
            "-1",
            "--format=%h %ad",
            "--abbrev=8",
            "--date=format-local:%F",
            rev,
            env={"TZ": "UTC"},
        ).out.strip()
        for rev in ("HEAD^", "HEAD")
    )
    assert kb.cave("log", "api HAS owner: red").lines == [
        f"{first} Tester  [00000001] api HAS owner: red  (superseded)",
        f"{second} Tester  [00000004] api HAS owner: blue",
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], [1, 2, 3, 4, 5, 7]),
        (["?x HAS owner: ?team"], [3, None, 1, 4]),
        (["api USED-BY ?x", "WHERE conf = 0"], [2, 5]),
        (["api"], [1, 4, None, 2, 5]),
        (["0002"], [2, 5]),
        (["cafe"], [7]),
        (["rule/x"], [6]),
        (["api", "--rev", "HEAD^"], [1, 2]),
        (["api HAS owner"], [1, 4]),
        (["blue"], [1, 4]),
        (["knowledge.cave"], [1, 2, 3, 4, 5, 7]),
        (["nothing"], []),
    ],
)
def test_chooses_by_pattern_name_or_id(kb, arguments, expected):
    assert numbers(kb.cave("log", *arguments)) == expected


def test_a_log_that_is_cut_short_keeps_the_newest_and_says_so(kb):
    result = kb.cave("log", "--limit", 2, "--json")
    document = result.json("log")
    assert [(item["standing"], bool(item["commit"])) for item in document["rows"]] == [
        ("retracted", True),
        ("current", False),
    ]
    assert not document["complete"] and "the newest 2 rows" in result.err
    assert not kb.cave("log", "--limit", 6).err


def test_a_database_gives_the_dates_of_its_rows(kb):
    kb.cave("sync", "--db", "k.db", "knowledge.cave")
    assert kb.cave("log", "--db", "k.db", "cafe").out == "2025-06-15  [00000007] cafe IS place\n"


def test_a_path_has_no_history(kb):
    kb.add("a NEEDS b")
    assert "leave out the +" in kb.cave("log", "a NEEDS+ ?x", status=1).err


def test_an_author_cannot_act_on_the_terminal(repo):
    repo.add("a USES b")
    repo.git("commit", "-anm", "x", "--author", "team\x1b[2Jx <team@example.com>")
    assert "team\\u001b[2Jx" in repo.cave("log").out
