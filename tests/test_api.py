"""What docs/reference/api.md does not already run."""

import pickle
import sys

import pytest

import cave_git
from cave_git import CaveError, InputError, KnowledgeBase, Violation


@pytest.fixture(params=["single", "segments", "store"])
def knowledge(request, repo):
    if request.param == "store":
        return KnowledgeBase.database(repo.path / "work.db")
    repo.cave("init", "--layout", request.param)
    return KnowledgeBase.repository(repo.write("deep/down/file", "").parent)


def lines(beliefs):
    return [belief.line for belief in beliefs]


def test_the_public_names_load_only_when_used(folder):
    assert all(getattr(cave_git, name).__name__ == name for name in cave_git.__all__)
    probe = "import sys, cave_git; print('cave_git.api' in sys.modules, 'Match' in dir(cave_git))"
    assert folder.run(sys.executable, "-c", probe).out == "False True\n"


def test_a_script_can_add_query_check_derive_and_retract(knowledge):
    rule = "rule/r HAS rule: `?a USES ?b => ?a IS service`"
    *_, used = knowledge.add(
        f"service EXPECTS owner\n{rule}\napi USES db @prod #tier:1 @ 80% ; why"
    )
    assert (used.contexts, used.tags) == (("prod", "src:cli"), (("tier", "1"),))
    assert (used.confidence, used.comment) == (0.8, "why")
    assert [belief.object for belief in knowledge.derive(dry_run=True)] == ["service"]
    assert knowledge.check() == []
    [conclusion] = knowledge.derive()
    message = "api has no owner, but service EXPECTS owner"
    assert knowledge.check() == [
        Violation(entity="api", type="service", name="owner", message=message)
    ]
    [match] = knowledge.query("?s IS service, ?s USES ?what")
    assert (match.bindings, match.beliefs) == ({"s": "api", "what": "db"}, (conclusion, used))
    assert knowledge.retract(used.id, dry_run=True).confidence == 0
    assert knowledge.about("db") == [used]
    knowledge.retract(used.id)
    assert [belief.confidence for belief in knowledge.derive()] == [0]
    assert knowledge.about("api") == []
    assert len(knowledge.query("api USES ?x", history=True)) == 2
    assert len(knowledge.query("api USES ?x", as_of=used.id)) == 1


def test_about_takes_a_name_and_not_a_pattern(knowledge):
    knowledge.add(
        "pg ALIAS postgres\npostgres HAS version: 15\npostgres HAS version: 9 @src:ingest"
    )
    assert knowledge.about("?x") == knowledge.about("_") == []
    assert lines(knowledge.about("pg", aliases=True, resolve=True)) == [
        "pg ALIAS postgres @src:cli",
        "postgres HAS version: 15 @src:cli",
    ]


def test_refused_text_writes_nothing_and_tells_every_problem(knowledge):
    knowledge.add("a IS b\nc IS d #sensitivity:restricted")
    with pytest.raises(InputError) as raised:
        knowledge.add("fine IS good\nweb\napi USES db @ 90")
    assert [problem.line for problem in raised.value.problems] == [2, 3]
    assert pickle.loads(pickle.dumps(raised.value)).problems == raised.value.problems
    assert knowledge.export() == "a IS b @src:cli\n"


def test_a_rule_that_cannot_be_read_stops_derive(knowledge):
    knowledge.add("rule/odd HAS rule: `?a NEEDS ?b => ?c IS lost`")
    with pytest.raises(InputError, match="rule/odd"):
        knowledge.derive()


def test_diff_has_a_value_for_every_kind_of_item(repo):
    repo.record("service EXPECTS owner", "api HAS tier: 1", "old IS gone")
    repo.text = repo.text[: repo.text.rindex(";@")]
    repo.add("api IS service", "api HAS tier: 2 @src:wiki")
    repo.write(".cave.toml", "require-derived = true")
    repo.save()
    found = KnowledgeBase.repository(repo.path).diff("HEAD~..HEAD")
    by_kind = {change.kind: change for change in found}
    assert (by_kind["removed"].old.subject, by_kind["removed"].new) == ("old", None)
    assert by_kind["violation"].violation.entity == "api"
    assert by_kind["setting"].setting == "require-derived"
    assert {belief.value for belief in by_kind["contradiction"].among} == {"1", "2"}
    assert [by_kind[kind].needs_attention for kind in ("removed", "new")] == [True, False]


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda path: KnowledgeBase.repository(path / "nowhere"), "no such folder"),
        (lambda path: KnowledgeBase.repository(path, rev="HEAD").add("a IS b"), "revision"),
        (lambda path: KnowledgeBase.repository(path).query("?x"), "query:1"),
        (lambda path: KnowledgeBase.database(path / "none.db").check(), "no such store"),
        (lambda path: KnowledgeBase.database(path / "none.db").diff(), "no revisions"),
    ],
)
def test_a_mistake_raises_our_own_error(repo, mistake, said):
    with pytest.raises(CaveError, match=said):
        mistake(repo.path)
