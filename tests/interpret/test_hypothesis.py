import pytest

from tests.interpret.reading import diverge, question, subjects


def members(repo):
    return [member["id"] for member in question(repo)["members"]]


@pytest.fixture
def rivals(repo, causes):
    """The causes, of which a and b are members of the committed question q."""
    repo.cave("hypothesis", "open", "q", "What broke?", *causes[:2])
    repo.save()
    return causes


def test_the_stored_spelling(repo, rivals):
    a, b, _ = rivals
    repo.cave("hypothesis", "select", "q", b, "-m", "The logs agree")
    repo.cave("hypothesis", "remove", "q", a)
    assert repo.claims()[3:] == [
        'question/q HAS hypothesis-question: "What broke?" @src:cli',
        f"claim/{a} HYPOTHESIS-FOR question/q @src:cli ; a CAUSE outage",
        f"claim/{b} HYPOTHESIS-FOR question/q @src:cli ; b CAUSE outage",
        f"question/q HAS selected-hypothesis: claim/{b} @src:cli ; The logs agree",
        f"claim/{a} HYPOTHESIS-FOR question/q @src:cli @ 0% ; a CAUSE outage",
    ]


def test_the_history_has_every_change(repo, rivals):
    a, b, c = rivals
    for change in (["add", "q", c], ["select", "q", c], ["remove", "q", c, "-m", "Ruled out"]):
        repo.cave("hypothesis", *change)
    found = question(repo)
    assert (members(repo), found["selected"]) == ([a, b], None)
    assert [
        (e["family"], e["withdraws"], e["value"], e.get("reason")) for e in found["history"]
    ] == [
        ("question", False, "What broke?", None),
        *(("membership", False, id, None) for id in rivals),
        ("selection", False, c, None),
        ("membership", True, c, "Ruled out"),
        ("selection", True, c, "Ruled out"),
    ]
    shown = repo.cave("hypothesis", "list", "--history").out
    assert f"removed [{c[-8:]}] c CAUSE outage: Ruled out" in shown


def test_a_selection_leaves_out_the_rivals(repo, rivals):
    a, b, _ = rivals
    refusal = repo.cave("project", status=1).err
    assert "question q has no selection" in refusal and a[-8:] in refusal and b[-8:] in refusal
    assert subjects(repo, "--unselected", "all") == "abc"
    repo.cave("hypothesis", "select", "q", b)
    assert subjects(repo) == "bc"
    repo.add("a CAUSE outage @ 20%", "b CAUSE outage @ 80%")
    assert subjects(repo) == "bc"
    repo.cave("hypothesis", "unselect", "q")
    repo.cave("project", status=1)


def test_retracting_the_question_closes_it(repo, rivals):
    repo.cave("retract", question(repo)["history"][0]["id"])
    assert repo.cave("hypothesis", "list").err == "no question is open\n"
    assert subjects(repo) == "abc"


def test_a_repeat_writes_nothing(repo, rivals):
    repo.cave("hypothesis", "select", "q", rivals[0])
    text = repo.text
    repo.cave("hypothesis", "open", "question/q", "What broke?", *rivals[:2])
    repo.cave("hypothesis", "select", "q", rivals[0])
    repo.cave("hypothesis", "open", "r", "Dry?", rivals[2], "--dry-run")
    assert repo.text == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["select", "q", "c CAUSE outage"], "is not a member of q"),
        (["remove", "q", "b CAUSE outage", "c CAUSE outage"], "is not a member of q"),
        (["select", "q", "a CAUSE outage"], "is rejected"),
        (["add", "r", "c CAUSE outage"], "no question is named r; there is: q"),
        (["open", "two words", "Why?"], "cannot name a question"),
        (["open", "r", ""], "question is empty"),
        (["open", "r", "Why?", "z CAUSE outage"], "no row says"),
    ],
)
def test_refusals_write_nothing(repo, rivals, arguments, message):
    repo.cave("judge", rivals[0], "--status", "rejected")
    text = repo.text
    assert message in repo.cave("hypothesis", *arguments, status=1).err
    assert repo.text == text


def test_a_claim_that_wins_one_question_and_loses_another_is_refused(repo, rivals):
    _, b, c = rivals
    repo.cave("hypothesis", "open", "r", "And?", b, c)
    repo.cave("hypothesis", "select", "q", b)
    repo.cave("hypothesis", "select", "r", c)
    assert "selected in q, but lost in r" in repo.cave("project", status=1).err


def test_two_branches_that_open_one_name_share_the_question(repo, causes):
    a, b, c = causes
    diverge(
        repo,
        [("hypothesis", "open", "q", "Why?", a, b)],
        [("hypothesis", "open", "q", "How?", b, c)],
    )
    assert (question(repo)["question"], members(repo)) == ("How?", causes)


def test_of_two_selections_the_later_stands_and_the_merge_says_so(repo, rivals):
    a, b, _ = rivals
    merge = diverge(repo, [("hypothesis", "select", "q", a)], [("hypothesis", "select", "q", b)])
    assert a in merge.err and b in merge.err
    assert question(repo)["selected"] == b


def test_selecting_what_another_branch_removed_is_refused_until_mended(repo, rivals):
    a = rivals[0]
    diverge(repo, [("hypothesis", "remove", "q", a)], [("hypothesis", "select", "q", a)])
    assert "no member" in repo.cave("project", "--unselected", "all", status=1).err
    assert "is no member" in repo.cave("hypothesis", "list").out
    repo.cave("hypothesis", "add", "q", a)
    assert subjects(repo) == "ac"
