import pytest

from tests.support import annotate

TEXT = annotate("""
    1 api USES postgresql
    2 mail USES postgres
    3 Pay-Gate HAS owner: team-red
    4 pay_gate HAS port: 443
    5 pay_gate HAS key: marker #sensitivity:confidential
""")
GATE = "pay_gate ALIAS Pay-Gate #suggested @ 50% ; names equal ignoring case and separators"
POSTGRES = "postgresql ALIAS postgres #suggested @ 40% ; postgres is the start of postgresql"


@pytest.fixture
def repo(repo):
    repo.text = TEXT
    return repo


def test_the_output_is_text_to_add(repo):
    result = repo.cave("suggest-alias")
    assert (result.lines, repo.text) == ([GATE, POSTGRES], TEXT)
    repo.cave("add", "--strict", input=result.out)
    assert repo.cave("suggest-alias").err == "no suggestions\n"


def test_a_short_list_says_so(repo):
    result = repo.cave("suggest-alias", "--limit", "1")
    assert (result.lines, result.err) == (
        [GATE],
        "note: stopped after the best 1 of 2 suggestions\n",
    )


def test_written_suggestions_are_never_made_again(repo):
    assert repo.cave("suggest-alias", "--write", "--dry-run").lines[-1] == "would add 2 rows"
    repo.cave("suggest-alias", "--write", "--rev", "HEAD", status=2)
    assert repo.text == TEXT
    rows = repo.cave("suggest-alias", "--write", "--json").json("suggest-alias")["rows"]
    stamped = [line.replace("#", "@src:suggest/alias #") for line in (GATE, POSTGRES)]
    assert [row["canonical"] for row in rows] == repo.claims()[5:] == stamped
    repo.cave("retract", "postgresql ALIAS postgres")
    assert repo.cave("suggest-alias", "--write").out == "added 0 rows\n"


def test_the_agent_sees_visible_claims_and_only_filters(repo):
    agent = "cp {prompt-file} prompt; echo 'Surely [2, 9]'"
    result = repo.cave("suggest-alias", "--agent", agent)
    assert (result.lines, result.err) == ([POSTGRES], "note: the agent kept 1 of 2\n")
    prompt = repo.read("prompt")
    assert "2. postgresql and postgres" in prompt and "pay_gate HAS port: 443" in prompt
    assert "marker" not in prompt


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("echo [1]; echo no key >&2; exit 4", "the agent exited with status 4: no key"),
        ("echo both", "the agent's reply has no JSON array: 'both'"),
        ("echo [1]; sleep 60", "the agent was stopped after 1 s"),
    ],
)
def test_when_the_agent_fails_nothing_is_written(repo, agent, message):
    result = repo.cave("suggest-alias", "--write", "--agent", agent, "--timeout", "1", status=1)
    assert (result.err.splitlines()[0], repo.text) == (message, TEXT)


def pairs(repo):
    found = repo.cave("suggest-alias", "--json").json("suggest-alias")["suggestions"]
    return [(each["entity"], each["canonical"]) for each in found]


def test_a_value_is_a_name_too_but_no_alias_of_its_own_subject(repo):
    repo.text = ""
    repo.add("Payments IS team", "shop HAS owner: payments", "web HAS owner: payments")
    repo.add("search-api HAS owner: search", "shop HAS version: 1.4.2", "web HAS version: 1.4")
    assert [pair for pair in pairs(repo) if "web" not in pair] == [("Payments", "payments")]


def test_a_typo_of_a_well_used_name_comes_first(repo):
    repo.text = ""
    repo.add(*(f"s{n} HAS owner: team-red\ns{n} USES zone-a" for n in range(5)))
    repo.add("x HAS owner: team-rde", "x USES zone-b", "Auth_DB IS store", "auth-db IS store")
    assert pairs(repo) == [("team-rde", "team-red"), ("auth-db", "Auth_DB")]
