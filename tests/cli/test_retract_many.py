import pytest

CLAIMS = [
    "api IS service",
    "api USES db @src:scan",
    "api USES db @src:docs/a.md#L1",
    "web USES api @src:scan",
    "job USES db @src:scanner",
    "web HAS backend: api",
]


@pytest.fixture
def repo(repo):
    repo.cave("import", input="\n".join(CLAIMS))
    return repo


@pytest.mark.parametrize(
    ("arguments", "gone"),
    [
        (["--entity", "api"], [0, 1, 2, 3, 5]),
        (["--source", "scan"], [1, 3]),
        (["--source", "@src:docs/a.md"], [2]),
        (["--query", "_ USES db"], [1, 2, 4]),
        (["--query", "?s USES _, ?s IS service"], [1, 2]),
        (["--entity", "db", "--source", "scan"], [1]),
    ],
)
def test_just_the_chosen_beliefs_go(repo, arguments, gone):
    text = repo.text
    rehearsal = repo.cave("retract", *arguments, "--dry-run")
    assert (len(rehearsal.lines), repo.text) == (len(gone) + 1, text)
    repo.cave("retract", *arguments, "-m", "gone")
    assert repo.claims()[len(CLAIMS) :] == [f"{CLAIMS[n]} @ 0% ; gone" for n in gone]
    assert "no belief fits" in repo.cave("retract", *arguments, status=1).err


def test_a_refusal_retracts_nothing(repo):
    repo.add("service EXPECTS USES")
    text = repo.text
    repo.cave("retract", "--entity", "db", "--check", status=1)
    assert "does not say which" in repo.cave("retract", "--query", "?a USES+ db", status=1).err
    assert "did you mean service?" in repo.cave("retract", "--entity", "servce", status=1).err
    repo.cave("retract", "api IS service", "--entity", "api", status=2)
    repo.cave("retract", status=2)
    assert repo.text == text
