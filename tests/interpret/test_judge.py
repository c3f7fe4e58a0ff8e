import pytest

from tests.interpret.reading import diverge, judgement, subjects


def test_the_stored_spelling(repo, causes):
    a, b, _ = causes
    before = repo.text
    repo.cave("judge", a, "--superseded-by", b, "--valid", "2025..2026-Q1", "-m", "Wrong host")
    first = judgement(repo, a)["history"][-1]["id"]
    repo.cave("judge", a, "-m", "Wrong rack")
    assert repo.text.startswith(before)
    assert repo.claims()[3:] == [
        f"claim/{a} SUPERSEDED-BY-CLAIM claim/{b} @src:cli ; b CAUSE outage",
        f"claim/{a} HAS judgement: superseded @src:cli ; a CAUSE outage",
        f"claim/{a} HAS judged-valid: 2025..2026-Q1 @src:cli ; a CAUSE outage",
        f'claim/{a} HAS judgement-reason: "Wrong host" @src:cli',
        f'claim/{a} HAS judgement-reason: "Wrong rack" @src:cli #amends:{first}',
    ]
    repo.git("add", "--all")
    repo.cave("gate")


def test_a_claim_starts_statusless_and_takes_the_latest_status(repo, causes):
    a = causes[0]
    assert judgement(repo, a)["status"] is None
    for status in ("proposed", "rejected", "accepted"):
        repo.cave("judge", "a CAUSE outage", "--status", status)
    found = judgement(repo, a[-8:])
    assert found["status"] == "accepted"
    assert [event["value"] for event in found["history"]] == ["proposed", "rejected", "accepted"]
    assert judgement(repo, a, "--rev", "HEAD")["status"] is None


def test_plain_queries_match_as_before(repo, causes):
    a, b, c = causes
    repo.add("api HAS status: up", "adr/1 SUPERSEDED-BY adr/2", "api IS service")
    patterns = ["?x CAUSE ?y", "?x HAS status: ?s", "?x SUPERSEDED-BY ?y", "?x IS ?y"]

    def bindings():
        pages = (repo.cave("query", pattern, "--json").json("query") for pattern in patterns)
        return [match["bindings"] for page in pages for match in page["matches"]]

    before = bindings()
    repo.cave("judge", a, "--superseded-by", b)
    repo.cave("judge", c, "--status", "rejected")
    repo.cave("hypothesis", "open", "q", "Why?", a, b)
    assert bindings() == before


def test_a_repeat_and_a_dry_run_write_nothing(repo, causes):
    a, b, c = causes
    verdict = ("judge", a, "--superseded-by", b, "--valid", "2025..", "-m", "Why")
    repo.cave(*verdict)
    text = repo.text
    assert repo.cave(*verdict, "--json").json("append")["rows"] == []
    assert "would add 1 row" in repo.cave("judge", c, "--status", "accepted", "--dry-run").out
    assert repo.text == text


@pytest.mark.parametrize(
    "reason",
    [
        'said "no"',
        "ran `ls`",
        'ran `ls`; said "no',
        "one\n\n  two ; @x #y",
        "@ 0%",
        "naïve 日本",
        "5",
    ],
)
def test_a_reason_is_kept_exactly(repo, causes, reason):
    repo.cave("judge", causes[0], "-m", reason)
    repo.cave("fmt", "--check")
    assert judgement(repo, causes[0])["reason"] == reason


def test_a_judgement_outlives_a_new_confidence_but_not_a_new_value(repo):
    [red] = repo.add("api HAS owner: red @ 60%")
    repo.cave("judge", red, "--status", "rejected")
    [surer] = repo.add("api HAS owner: red @ 90%")
    assert judgement(repo, surer)["status"] == "rejected"
    assert (
        "cannot supersede itself" in repo.cave("judge", red, "--superseded-by", surer, status=1).err
    )
    for claim in ("api HAS owner: blue", "api HAS owner: red"):
        assert judgement(repo, *repo.add(claim))["status"] is None


def test_a_status_ends_a_supersession_and_dots_lift_the_validity(repo, causes):
    a, b, _ = causes
    repo.cave("judge", a, "--superseded-by", b, "--valid", "..2020")
    repo.cave("judge", a, "--status", "accepted", "--valid", "..")
    found = judgement(repo, a)
    assert (found["status"], found["supersededBy"], found["valid"]) == ("accepted", [], None)
    assert subjects(repo, "--at", "2030") == "abc"


def test_with_no_claim_it_shows_all_that_are_judged(repo, causes):
    assert repo.cave("judge").err == "no claim is judged\n"
    repo.cave("judge", *causes[:2], "--status", "disputed")
    shown = repo.cave("judge", "--json").json("judge")["judgements"]
    assert [each["claim"]["id"] for each in shown] == causes[:2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ffffffff", "--status", "accepted"], "no row has the id"),
        (["a CAUSE outage", "--valid", "2026..2025"], "not a range"),
        (["a CAUSE outage", "--valid", "2026"], "not a range"),
        (["a CAUSE outage", "--valid", "2026-02-30.."], "not a range"),
        (["a CAUSE outage", "--valid", ""], "not a range"),
        (["a CAUSE outage", "--status", "accepted", "-m", " "], "reason is empty"),
        (["b CAUSE outage", "--superseded-by", "a CAUSE outage"], "makes a cycle"),
        (["a CAUSE outage", "--superseded-by", "d CAUSE outage"], "is retracted"),
        (["c CAUSE outage", "--status", "accepted"], "in 2 series"),
        (["a CAUSE outage", "--status", "accepted", "--rev", "HEAD"], "cannot be written"),
    ],
)
def test_refusals_write_nothing(repo, causes, arguments, message):
    repo.add("c CAUSE outage @src:pager", "d CAUSE outage @ 0%")
    repo.cave("judge", causes[0], "--superseded-by", causes[1])
    text = repo.text
    assert message in repo.cave("judge", *arguments, status=1).err
    assert repo.text == text


def test_a_revert_restores_the_judgement_before(repo, causes):
    a, b, _ = causes
    repo.cave("judge", a, "--status", "disputed", "-m", "Unsure")
    repo.save()
    repo.cave("judge", a, "--superseded-by", b, "-m", "Sure")
    repo.cave("revert", repo.save())
    found = judgement(repo, a)
    assert (found["status"], found["reason"], found["supersededBy"]) == ("disputed", "Unsure", [])


def test_a_record_cannot_be_judged(repo, causes):
    repo.cave("judge", causes[0], "--status", "accepted")
    record = judgement(repo, causes[0])["history"][0]["id"]
    assert "itself a record" in repo.cave("judge", record, "--status", "rejected", status=1).err


def test_it_works_on_a_database(folder):
    folder.cave("add", "--db", "k.db", "-c", "a USES b", "-c", "c USES b")
    folder.cave("judge", "a USES b", "--status", "rejected", "--db", "k.db")
    assert subjects(folder, "--db", "k.db") == "c"


def test_a_team_may_declare_an_inverse_of_a_record_verb(repo, causes):
    a, b, c = causes
    repo.cave("judge", a, "--superseded-by", b)
    repo.add("BEATS REVERSE SUPERSEDED-BY-CLAIM")
    repo.cave("judge", a, "--superseded-by", c)
    repo.cave("fmt", "--check")
    assert judgement(repo, a)["supersededBy"] == [c]
    assert subjects(repo) == "bc"


def test_two_supersessions_merge_as_a_fork_until_one_is_chosen(repo, causes):
    a, b, c = causes
    diverge(repo, [("judge", a, "--superseded-by", b)], [("judge", a, "--superseded-by", c)])
    assert judgement(repo, a)["supersededBy"] == [b, c]
    refusal = repo.cave("project", status=1).err
    assert "fork" in refusal
    assert all(id[-8:] in refusal for id in causes)
    assert subjects(repo, "--branches", "all") == "bc"
    repo.cave("judge", a, "--superseded-by", b)
    assert judgement(repo, a)["supersededBy"] == [b]
    assert subjects(repo) == "bc"


def test_two_settlements_of_a_fork_leave_the_later(repo, causes):
    a, b, c = causes
    repo.record(*(f"claim/{a} SUPERSEDED-BY-CLAIM claim/{id}" for id in (b, c)))
    diverge(repo, [("judge", a, "--superseded-by", b)], [("judge", a, "--superseded-by", c)])
    assert judgement(repo, a)["supersededBy"] == [c]


def test_of_two_statuses_the_later_stands_and_the_merge_says_so(repo, causes):
    a = causes[0]
    merge = diverge(
        repo,
        [("judge", a, "--status", "accepted", "-m", "Seen")],
        [("judge", a, "--status", "rejected", "-m", "Not seen")],
    )
    assert "accepted" in merge.err and "rejected" in merge.err
    found = judgement(repo, a)
    assert (found["status"], found["reason"], len(found["history"])) == ("rejected", "Not seen", 4)


def test_a_supersession_outranks_a_status_given_meanwhile(repo, causes):
    a, b, _ = causes
    diverge(repo, [("judge", a, "--superseded-by", b)], [("judge", a, "--status", "accepted")])
    assert judgement(repo, a)["status"] == "superseded"


def test_opposite_supersessions_merge_as_a_cycle(repo, causes):
    a, b, _ = causes
    diverge(repo, [("judge", a, "--superseded-by", b)], [("judge", b, "--superseded-by", a)])
    refusal = repo.cave("project", "--branches", "all", status=1).err
    assert "cycle" in refusal and a[-8:] in refusal and b[-8:] in refusal
    repo.cave("judge", b, "--status", "accepted")
    assert subjects(repo) == "bc"
