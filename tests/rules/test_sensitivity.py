"""What is appended from a hidden row is hidden too."""

import pytest

SECRET = "#sensitivity:restricted"


def published(repo, ceiling="internal"):
    return repo.cave("export", "--max-sensitivity", ceiling).out


@pytest.mark.parametrize(
    ("claims", "rule"),
    [
        ([f"api USES zebra {SECRET}"], "?a USES ?b => ?a NEEDS ?b #sensitivity:public"),
        (["api USES db", f"db USES zebra {SECRET}"], "api USES+ ?b => ?b IS used"),
        ([f"zebra LIKE db {SECRET}"], "?a LIKE ?b => ?b LIKE ?a\n?a LIKE ?b => ?a IS like"),
        (["api USES db", f"rule/x HAS rule: `?a USES _ => ?a IS zebra` {SECRET}"], ""),
        (["api HAS key: zebra #Sensitivity"], "?a HAS key: ?k => ?a HAS copy: ?k"),
    ],
)
def test_a_conclusion_is_as_sensitive_as_what_it_needs(repo, claims, rule):
    repo.add(*claims)
    assert "zebra" in repo.cave("derive", "-c", rule).out
    assert "zebra" not in published(repo, "confidential")
    repo.cave("derive", "--check", "--full")


def test_an_alias_passes_its_label_on(repo):
    repo.add("api USES x", "y IS down", "x ALIAS y #sensitivity:confidential")
    result = repo.cave("derive", "--aliases", "-c", "?a USES ?d, ?d IS down => ?a IS hit")
    assert result.lines[1].endswith("#sensitivity:confidential")


def test_the_label_follows_the_premise_and_spares_the_rest(repo):
    def label():
        return repo.cave("query", "a IS user").out.partition("#")[2].strip()

    repo.add("a USES x", "b USES x", f"b USES y {SECRET}")
    repo.cave("derive", "-c", "?a USES _ => ?a IS user")
    assert "sensitivity" not in repo.cave("query", "_ IS user").out
    for premise, expected in [
        (SECRET, "sensitivity:restricted"),
        ("#sensitivity:public", "sensitivity:internal"),
        ("#sensitivity:confidential", "sensitivity:confidential"),
    ]:
        repo.add(f"a USES x {premise}")
        repo.cave("derive")
        assert label() == expected
    repo.add("a USES x @ 0%")
    repo.cave("derive")
    assert repo.claims()[-2].startswith("a IS user @src:rule/")
    assert "#sensitivity:confidential @ 0%" in repo.claims()[-2]


def test_effects_and_replies_are_as_sensitive_as_their_causes(repo):
    repo.cave(
        *("act", "--declare"),
        input="action/copy HAS action: `api HAS key: ?k => api HAS copy: ?k`\n"
        "action/flag HAS action: `?k => ?k IS flagged`",
    )
    automation = 'automation/a HAS automation: `api HAS key: ?k => action/flag, "look"`'
    repo.cave("automate", "--declare", input=automation)
    repo.add(f"api HAS key: zebra {SECRET}")
    repo.cave("act", "copy")
    repo.cave("automate", "--once", "--agent", "echo zebra IS seen")
    assert "zebra" not in published(repo, "confidential")
    for fact in ("api HAS copy: zebra", "zebra IS flagged", "zebra IS seen"):
        assert fact in published(repo, "restricted")


def test_a_watermark_does_not_tell_that_hidden_rows_matched(repo):
    repo.cave("automate", "--declare", input="automation/a HAS automation: `api IS down => hook/h`")
    repo.cave("derive", "-c", "api IS down => shop IS down")
    before = published(repo, "confidential")
    repo.add(f"api IS down {SECRET}")
    repo.cave("automate", "--once")
    assert published(repo, "restricted").count("-watermark") == 2
    assert published(repo, "confidential") == before
    assert repo.cave("automate", "--once").out == "nothing fired\n"
