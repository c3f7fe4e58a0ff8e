import json
import shlex

import pytest

from cave_git.cli.commands import automate
from tests.support import CAVE_GIT, Repo, annotate, uid

LOW = "?item HAS stock: ?n, ?n < 5"


def declare(repo, body, name="low"):
    repo.cave(
        "automate", "--declare", input=f"automation/{name} HAS automation: `{body}` ; restock"
    )


def once(repo, *options, status=0):
    return repo.cave("automate", "--once", "--json", *options, status=status).json("automate")


def fired(repo, *options):
    return [" ".join(firing["bindings"].values()) for firing in once(repo, *options)["firings"]]


def merge(repo, branch):
    repo.git("merge", "--no-verify", "--no-edit", branch)


def test_only_rows_after_the_declaration_fire_and_each_once(repo):
    repo.add("nails HAS stock: 1")
    declare(repo, f"{LOW} => hook/notify")
    before = repo.text
    assert repo.cave("automate", "--once").out == "nothing fired\n"
    assert repo.text == before
    repo.add("bolts HAS stock: 2", "nuts HAS stock: 50")
    assert fired(repo, "--dry-run") == fired(repo) == ["bolts 2"]
    assert repo.claims()[-1].endswith("@src:cave-automate ; fired 1 solution(s), 1 step(s)")
    assert fired(repo) == []
    repo.add("bolts HAS stock: 3", "nails HAS stock: 1 @ 0%")
    assert fired(repo) == ["bolts 3"]
    repo.cave("automate", "--retract", "low")
    repo.add("bolts HAS stock: 4")
    assert fired(repo) == []
    declare(repo, f"{LOW} => hook/notify")
    assert fired(repo) == []
    assert repo.cave("automate", "--list").lines[0] == "automation/low ; restock"


@pytest.mark.parametrize("layout", ["single", "segments"])
def test_an_event_that_arrives_by_merge_fires_once(tmp_path, layout):
    repo = Repo.create(tmp_path / "repo")
    repo.cave("init", "--layout", layout)
    declare(repo, f"{LOW} => hook/notify")
    repo.save()
    repo.branch("side")
    repo.record("done HAS stock: 1")
    assert fired(repo) == ["done 1"]
    repo.record("late HAS stock: 2")
    repo.switch("main")
    repo.add("own HAS stock: 3")
    assert fired(repo) == ["own 3"]
    repo.save()
    merge(repo, "side")
    assert fired(repo) == ["late 2"]
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert fired(repo) == fired(clone) == []
    assert clone.git("status", "--porcelain").out == ""


def test_a_solution_that_only_the_merge_makes_fires(repo):
    declare(repo, "?s IS down, ?p IS on-call => hook/page")
    repo.save()
    repo.branch("side")
    repo.add("api IS down", "red IS on-call")
    assert fired(repo) == ["api red"]
    repo.save()
    repo.switch("main")
    repo.add("db IS down", "blue IS on-call")
    assert fired(repo) == ["db blue"]
    repo.save()
    merge(repo, "side")
    assert fired(repo) == ["api blue", "db red"]
    assert fired(repo) == []


def test_another_tools_watermark_covers_what_is_older(repo):
    repo.text = annotate(f"""
        1 automation/low HAS automation: `{LOW} => hook/notify` @src:cave-automate
        2 old HAS stock: 1
        3 automation/low HAS automate-watermark: {uid(2)} @src:cave-automate
        4 new HAS stock: 2
    """)
    assert fired(repo) == ["new 2"]


def test_a_new_hop_fires_the_paths_through_it(repo):
    repo.add("a NEEDS b", "c NEEDS d", "a NEEDS e")
    declare(repo, "a NEEDS+ ?x => hook/notify")
    repo.add("b NEEDS c")
    firings = once(repo)["firings"]
    assert [(f["bindings"]["x"], len(f["rows"])) for f in firings] == [("c", 2), ("d", 3)]
    assert fired(repo) == []


def test_conclusions_and_other_automations_fire_it_but_its_own_output_does_not(repo):
    repo.cave("derive", "-c", f"{LOW} => ?item IS scarce")
    actions = "action/order HAS action: `?item => ?item IS scarce, ?item IS ordered`"
    repo.cave("act", "--declare", input=actions)
    declare(repo, "?item IS ordered => hook/notify", "announce")
    declare(repo, "?item IS scarce => action/order", "reorder")
    repo.add("bolts HAS stock: 2")
    assert fired(repo, "--no-derive") == []
    result = once(repo)
    assert [row["claim"]["subject"]["text"] for row in result["derived"]] == ["bolts"]
    assert [(f["automation"], f["steps"][0]["status"]) for f in result["firings"]] == [
        ("automation/reorder", "ran"),
        ("automation/announce", "unconfigured"),
    ]


def test_steps_run_in_order_after_the_watermark_and_go_on_after_a_failure(repo):
    repo.cave("act", "--declare", input="action/order HAS action: `?part => ?part IS ordered`")
    declare(repo, f"{LOW} => action/order, action/gone, hook/bad, hook/good")
    good = "echo {automation} {item} {n} {x}; cat; grep -c automate-watermark knowledge.cave"
    path = repo.write("hooks.json", json.dumps({"bad": "exit 7", "good": good}))
    repo.add('"a; b" HAS stock: 2')
    assert repo.cave("automate", "--once", "--hooks", path, status=1).lines == [
        'automation/low  ?item = "a; b"  ?n = 2',
        "  action/order: the trigger binds no ?part for its parameter",
        "  action/gone: there is no action/gone",
        "  hook/bad: exited with status 7",
        "  hook/good: ran",
        "    low a; b 2 {x}",
        '    "a; b" HAS stock: 2 @src:cli',
        "    1",
    ]
    assert fired(repo) == []


def test_an_agent_is_asked_and_its_sound_claims_are_kept(repo):
    declare(repo, f'{LOW} => "only ?n of ?item left, ?name?"')
    repo.add("bolts HAS stock: 2")
    reply = "This is fine\nbolts HAS stock: 1 @src:guess\n  BECAUSE usage\nbolts IS low @ 90\n"
    repo.write("reply", reply)
    result = once(repo, "--agent", "cat > prompt; cat reply")
    for part in ("automation/low", "restock", "only 2 of bolts left, ?name?", "bolts HAS stock: 2"):
        assert part in repo.read("prompt")
    assert repo.claims()[-2:] == [
        "bolts HAS stock: 1 @src:automation/low @src:guess",
        "usage EXISTS @src:automation/low",
    ]
    assert [problem["line"] for problem in result["problems"]] == [1, 4]
    assert len(result["firings"]) == 1

    repo.add("bolts HAS stock: 3")
    repo.write("reply", f"Sure, HERE IT is:\n```cave\n{reply}```\n")
    assert once(repo, "--agent", "cat reply")["firings"][0]["steps"][0]["status"] == "unchanged"
    repo.add("bolts HAS stock: 4")
    (step,) = once(repo, "--agent", "exit 2", status=1)["firings"][0]["steps"]
    assert step["failure"] == "the agent exited with status 2"


def test_automations_that_never_settle_are_stopped(repo):
    declare(repo, 'ping HAS n: ?n => "pong"', "one")
    declare(repo, 'pong HAS n: ?n => "ping"', "two")
    repo.add("ping HAS n: 0")
    agent = "echo $(sed -n 's/^Your task: //p') HAS n: $(wc -l < knowledge.cave)"
    result = once(repo, "--agent", agent, "--max-passes", 2, status=1)
    assert len(result["firings"]) == 4
    assert "still setting each other off" in result["problems"][0]["message"]


def test_a_broken_declaration_fails_the_run_but_not_the_others(repo):
    repo.add("automation/bad HAS automation: `?x IS a => nothing`")
    declare(repo, f"{LOW} => hook/notify")
    repo.add("bolts HAS stock: 2")
    result = once(repo, status=1)
    assert [problem["path"] for problem in result["problems"]] == ["automation/bad"]
    assert len(result["firings"]) == 1


def test_the_loop_sees_older_rows_and_outlasts_a_conflict(repo, monkeypatch):
    declaration = f"1 automation/low HAS automation: `{LOW} => hook/notify`"
    repo.text = annotate(f"{declaration}\n3 first HAS stock: 1")
    marker = "<<<<<<< ours\n"
    edits = iter(
        [
            lambda text: text,
            lambda text: marker + text,
            lambda text: text,
            lambda text: annotate("2 merged HAS stock: 2") + text.removeprefix(marker),
            lambda text: text,
        ]
    )

    class Clock:
        def sleep(self, seconds):
            assert seconds == 7
            if (edit := next(edits, None)) is None:
                raise KeyboardInterrupt
            repo.text = edit(repo.text)

    monkeypatch.setattr(automate, "time", Clock())
    result = repo.cave("automate", "--interval", 7, "--json")
    cycles = map(json.loads, result.lines)
    assert [[f["bindings"]["item"] for f in c["firings"]] for c in cycles] == [
        ["first"],
        ["merged"],
    ]
    assert result.err.count("conflict marker") == 1


def test_a_loop_that_cannot_start_fails(repo):
    declare(repo, f"{LOW} => hook/notify")
    repo.save()
    assert "cannot be written" in repo.cave("automate", "--rev", "HEAD", status=1).err


def test_a_run_that_starts_during_another_fires_nothing_twice(repo):
    declare(repo, f"{LOW} => hook/second")
    repo.add("bolts HAS stock: 2", "nuts HAS stock: 3")
    second = shlex.join([*CAVE_GIT, "automate", "--once"])
    path = repo.write("hooks.json", json.dumps({"second": second}))
    firings = once(repo, "--hooks", path)["firings"]
    assert [f["steps"][0]["hook"]["output"] for f in firings] == ["nothing fired\n"] * 2


def test_two_branches_both_fire_and_their_merge_does_not(repo):
    declare(repo, f"{LOW} => hook/notify")
    repo.record("bolts HAS stock: 2")
    repo.branch("side")
    for branch in ("side", "main"):
        repo.switch(branch)
        assert fired(repo) == ["bolts 2"]
        repo.save()
    merge(repo, "side")
    assert fired(repo) == []
