import pytest

from tests.support import annotate, uid


@pytest.fixture
def repo(repo):
    repo.text = annotate("""
        1 api USES db @src:scan #sensitivity:confidential @ 80% ; seen
        2 api HAS owner: red @src:cli
        3 api HAS owner: blue @src:cli
        4 api USES cache @src:cli
        5 api USES cache @src:scan
        6 api USES cache @eu @src:cli
    """)
    return repo


@pytest.mark.parametrize(
    "target", [uid(1), uid(1)[-8:], uid(1)[:13], "api USES db", "db used-by api"]
)
def test_it_lands_in_the_series_that_holds_the_claim(repo, target):
    before = repo.text
    document = repo.cave("retract", target, "-m", "moved", "--json").json("append")
    retraction = "api USES db @src:scan #sensitivity:confidential @ 0% ; moved"
    assert [row["canonical"] for row in document["rows"]] == repo.claims()[6:] == [retraction]
    assert repo.text.startswith(before)


def test_all_sources_at_once_leaves_other_scopes_alone(repo):
    repo.cave("retract", "--all", "api USES cache")
    assert repo.claims()[6:] == ["api USES cache @src:cli @ 0%", "api USES cache @src:scan @ 0%"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("api USES cache", "--all"),
        ("api HAS owner: red", "the series now says: api HAS owner: blue"),
        (uid(2), "no longer current"),
        ("api HAS owner: green", "there is: "),
        ("01977420", "fits several ids"),
        ("abcdef", "no row has the id"),
        ("api", "neither an id nor a claim"),
    ],
)
def test_one_doubtful_target_refuses_them_all(repo, target, cause):
    before = repo.text
    assert cause in repo.cave("retract", uid(1), target, status=1).err
    assert repo.text == before


def test_twice(repo):
    repo.cave("retract", uid(1), "api USES db")
    assert "retracted already" in repo.cave("retract", uid(1), status=1).err
    assert len(repo.claims()) == 7


def test_a_reason_stays_a_comment(repo):
    reason = f"one\n;@ {uid(9)}\nevil IS claim"
    repo.cave("retract", uid(4), "-m", reason)
    assert repo.claims()[6:] == [
        f"; one\n; ;@ {uid(9)}\napi USES cache @src:cli @ 0% ; evil IS claim"
    ]


def test_check_and_dry_run(repo):
    repo.add("api IS service", "service EXPECTS owner")
    before = repo.text
    assert "api has no owner" in repo.cave("retract", "--check", uid(3), status=1).err
    assert repo.cave("retract", "--dry-run", uid(3)).lines[-1] == "would add 1 row"
    assert repo.text == before


def test_a_row_older_than_the_declaration_of_its_verb_is_not_retracted_into_another_series(repo):
    (id,) = repo.add("api OWNED-BY red")
    note = repo.cave("add", "-c", "OWNS REVERSE OWNED-BY", "-c", "red OWNS api").err
    assert note.startswith("-c:1: note: earlier OWNED-BY rows are not converted")
    before = repo.text
    assert "makes it read red OWNS api" in repo.cave("retract", id, status=1).err
    assert repo.text == before
