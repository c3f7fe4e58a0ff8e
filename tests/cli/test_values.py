"""A value means what was typed, or the write says otherwise."""

import pytest


def codes(repo, *lines, command="add"):
    result = repo.cave(command, "--dry-run", "--json", input="\n".join(lines)).json("append")
    return [problem["code"] for problem in result["problems"]]


NOTED = {
    "zeros-ignored": ["a HAS version: 1.10", "a HAS code: 007", "python IS 3.10"],
    "bytes-as-billions": ["a HAS block: 512B"],
    "name-as-number": ["a USES 2FA", "2FA USED-BY a", "a IS 2FA", "a USES 3M", "a BLOCKS 1234"],
    "name-as-context": ["web USES react @types/node", "api HAS owners: ada @org/team"],
    "glued-comment": ["db HAS url: jdbc://h;name=shop", "a IS b; why"],
    "label-in-comment": ["a IS b ; why #sensitivity:restricted"],
    "timestamp-as-context": ["a IS b @2026-01-05T10:00:00Z"],
    "value-overwritten": ["hall HAS chairs: 127\nhall HAS chairs: 4\nhall HAS chairs: 39"],
    "shape-not-enforced": ["t EXPECTS NOT x", "t EXPECTS x: y", "a IS b\n  WHEN t EXPECTS x"],
    "shape-part-not-enforced": [
        "t EXPECTS x\n  WHEN prod",
        "t EXPECTS x #cardinalty:one",
        "t EXPECTS x #in:a,b",
        "t EXPECTS USES #unit:ms",
        "t EXPECTS x @prod",
    ],
}


@pytest.mark.parametrize("code", NOTED)
def test_a_spelling_that_loses_its_meaning_is_noted(repo, code):
    for text in NOTED[code]:
        assert codes(repo, text) == [code], text


def test_a_plain_spelling_is_not(repo):
    repo.write("docs/a.md", "A is B.\n")
    repo.save()
    assert not codes(
        repo,
        *('a HAS version: "1.10"', "b HAS version: 1.10.0", "a HAS n: 0.5", "a HAS m: 100"),
        *("a HAS price: 9.50 USD", "a HAS users: 2B people", "a HAS block: 512 B", "a IS 64MB"),
        *("a NEEDS 3 replicas", 'a HAS url: "h;x"; why', "a IS b @src:docs/a.md @8080-1"),
        *("a IS b @2026-Q1 @2025-03..06 @..2030 @time:2026-03", "a HAS k: 5", "a HAS k: 5.0"),
        *("c IS d", "  WHEN load > 5", "e IS f", "  WHEN load > 6"),
        *("a HAS price-usd: 4.50", "a HAS error-rate: 0.10", "a HAS cost-per-seat: 12.50"),
        "t EXPECTS x #cardinality:one #unit:ms @src:wiki",
    )


@pytest.mark.parametrize("store", [[], ["--db", "store.db"]])
def test_strict_refuses_a_shape_that_is_not_enforced_in_full(repo, store):
    for text in (*NOTED["shape-not-enforced"], *NOTED["shape-part-not-enforced"]):
        refusal = repo.cave("add", *store, "--strict", "--check", input=text, status=1)
        assert "not enforced" in refusal.err
    assert repo.text == ""


def test_the_anchor_of_a_shape_is_no_part_of_it(repo):
    repo.write("policy.md", "Every service has an owner.\n")
    repo.save()
    assert repo.cave("add", "--strict", "-c", "service EXPECTS owner @src:policy.md#L1").err == ""
    assert "#anchor:" in repo.text


def test_a_number_that_is_a_subject_elsewhere_is_a_name(repo):
    assert codes(repo, "glue MADE-BY 3M") == []
    repo.add("3M IS vendor")
    assert codes(repo, "glue MADE-BY 3M") == ["name-as-number"]


def test_actions_and_rules_are_noted_too(repo):
    repo.cave("act", "--declare", input="action/ship HAS action: `?v => api HAS version: ?v`")
    assert "1.10 is read as a number, equal to 1.1" in repo.cave("act", "ship", "v=1.10").err
    repo.add("api HAS auth: 2FA")
    derived = repo.cave("derive", "-c", "?a HAS auth: ?m => ?a USES ?m")
    assert "2FA is read as a measurement" in derived.err


@pytest.mark.parametrize(
    "time", ["2026-13", "2026-02-30", "2026-Q5", "2026-1-5", "2027..2025", "2025-2027", "Q1-2026"]
)
def test_a_context_that_is_almost_a_time_is_refused(repo, time):
    assert f"@{time} is not a valid time" in repo.cave("add", "-c", f"a IS b @{time}", status=1).err


def test_stored_text_with_such_a_context_loads_and_can_be_retracted(repo):
    repo.cave("add", "--lenient", "-c", "a IS b @2026-13")
    assert repo.cave("query", "a IS ?x").lines == ["?x = b"]
    repo.add("a IS b @2026-13 @ 0%")
    assert repo.cave("query", "a IS ?x").lines == []


def test_a_swallowed_label_is_refused_with_the_lines_under_it(repo):
    text = "db HAS url: h;name=shop #sensitivity:restricted\n  WHEN merger IS near\na IS b"
    assert "would protect nothing" in repo.cave("add", input=text, status=1).err
    repo.cave("add", "--lenient", input=text)
    assert repo.claims() == ["a IS b @src:cli"]
    repo.cave("derive", "-c", "?a IS b => ?a IS c;#sensitivity:restricted", status=1)


def test_a_write_shows_what_it_replaced(repo):
    old, _ = repo.add("api HAS owner: red", "api IS up")
    new = "api HAS owner: blue\napi IS up\napi HAS owner: green @src:wiki"
    result = repo.cave("add", "--dry-run", "--json", input=new).json("append")
    [replaced] = result["replaced"]
    assert (replaced["was"]["id"], replaced["by"]) == (old, result["rows"][0]["id"])
    shown = repo.cave("add", input=new).err
    assert shown == f"  replaces [{old[-8:]}] api HAS owner: red @src:cli\n"
    repo.cave("act", "--declare", input="action/give HAS action: `?t => api HAS owner: ?t`")
    assert "replaces" not in repo.cave("act", "give", "t=one").err
    assert "api HAS owner: one" in repo.cave("act", "give", "t=two").err
    repo.text += "api HAS owner: teal\n"
    assert "this replaces api HAS owner: blue" in repo.cave("fmt").err
