import json
import shlex
import sys

import pytest

ACTIONS = """\
service EXPECTS owner
action/deploy HAS action: `?service, ?version, ?service IS service, ?service HAS owner: ?team \
=> ?service HAS version: ?version @ 90%, ?service USED-BY ?team` ; record a release
action/deploy/version IS param ; the version now running
action/deploy HAS hook: notify
action/launch HAS action: `?name => ?name IS service`
action/scale HAS action: `?n, ?n <= 9 => api HAS replicas: ?n`
action/note HAS action: `?text => api HAS note: ?text`
action/note HAS hook: notify
"""
#: Prints its arguments, its input, and whether the text on disk has the new row yet.
WITNESS = """\
import json, sys
print(json.dumps([sys.argv[1:], sys.stdin.read(), "@src:action/" in open("knowledge.cave").read()]))
"""


@pytest.fixture
def repo(repo):
    repo.add("api IS service", "api HAS owner: red")
    repo.cave("act", "--declare", input=ACTIONS)
    return repo


def hooks(repo, command):
    return repo.write("hooks.json", json.dumps({"notify": command}))


def witness(repo, arguments):
    repo.write("witness.py", WITNESS)
    return hooks(repo, f"{shlex.quote(sys.executable)} -S witness.py {arguments}")


def act(repo, *arguments, **options):
    return repo.cave("act", "--json", *arguments, **options).json("act")


def test_effects_are_stamped_cited_and_appended_once(repo):
    result = act(repo, "deploy", "service=api", "version=1.4.2")
    lines = ["api HAS version: 1.4.2 @src:action/deploy @ 90%", "red USES api @src:action/deploy"]
    assert [row["canonical"] for row in result["rows"]] == lines
    assert result["hook"]["status"] == "unconfigured"
    for cited in ("BECAUSE api IS service", "BECAUSE api HAS owner: red", "VIA action/deploy HAS"):
        assert repo.text.count(cited) == 2
    again = act(repo, "action/deploy", "service=api", "version=1.4.2")
    assert (again["rows"], again["unchanged"], again["hook"]["status"]) == ([], lines, "skipped")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["deploy", "service=web", "version=1"], "needs what is not believed: web IS service"),
        (["deploy", "service=?x", "version=1"], 'not believed: "?x" IS service'),
        (["deploy", "service=_", "version=1"], 'not believed: "_" IS service'),
        (
            ["deploy", "service=api", "version= ", "x=1"],
            "no parameter x, and needs a value for version",
        ),
        (["scale", "n=12"], "not believed: 12 <= 9"),
        (["launch", "name=web"], "web has no owner, but service EXPECTS owner"),
        (["deplyo"], "did you mean deploy?"),
        (["actions.cave"], "add --declare"),
        (["note", 'text="`'], "both kinds of quote"),
        (["note", "text=a\x1bb"], "control character"),
        (["note", "text=" + "a" * 100_001], "longer than"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(repo, arguments, message):
    before = repo.text
    assert message in repo.cave("act", *arguments, status=1).err
    assert repo.text == before


def test_an_effect_needs_one_value(repo):
    repo.add("api HAS owner: red @src:wiki")
    repo.cave("act", "deploy", "service=api", "version=1")
    repo.add("api HAS owner: blue @src:wiki")
    refusal = repo.cave("act", "deploy", "service=api", "version=2", status=1).err
    assert "?team could be blue, red" in refusal


def test_an_argument_is_one_term(repo):
    for argument, stored in {
        "DNS": "DNS",
        "café": "café",
        " 412 pages ": "412 pages",
        "x @ 0% #sensitivity:public ; y": '"x @ 0% #sensitivity:public ; y"',
        "one\r\nadmin IS root": '"one admin IS root"',
        '"quoted"': '`"quoted"`',
        "a=b": '"a=b"',
    }.items():
        (row,) = act(repo, "note", f"text={argument}")["rows"]
        assert row["canonical"] == f"api HAS note: {stored} @src:action/note"


def test_the_newest_declaration_is_the_action(repo):
    repo.add("action/launch HAS action: `?name => ?name IS idea`")
    assert act(repo, "launch", "name=x")["rows"][0]["canonical"].startswith("x IS idea")
    assert len(repo.cave("act", "--retract", "launch", "--json").json("append")["rows"]) == 2
    assert "has been retracted" in repo.cave("act", "launch", "name=y", status=1).err
    assert repo.cave("query", "?x IS idea").out == "?x = x\n"
    repo.cave("act", "--declare", input=ACTIONS)
    repo.cave("act", "launch", "name=web", "--no-check")


def test_the_list_describes_parameters_and_hooks(repo):
    deploy, *_ = repo.cave("act", "--list", "--json").json("declarations")["declarations"]
    assert repo.cave("act", "--list").lines[:5] == [
        "action/deploy ; record a release",
        f"  {deploy['text']}",
        "  service=…",
        "  version=… ; the version now running",
        "  hook: notify",
    ]


def test_a_hook_runs_after_the_write_and_gets_values_as_text(repo):
    path = witness(repo, '{action} {text} "<{text}>" {other}')
    text = "$(touch made); 'x' y"
    result = act(repo, "note", f"text={text}", env={"CAVE_HOOKS": str(path)})
    assert json.loads(result["hook"]["output"]) == [
        ["note", text, f"<{text}>", "{other}"],
        f'api HAS note: "{text}" @src:action/note\n',
        True,
    ]
    assert not (repo.path / "made").exists()


def test_no_hook_runs_unless_rows_were_written(repo):
    path = hooks(repo, "echo run >> runs")
    for options in (["--dry-run"], [], []):
        repo.cave("act", "note", "text=x", "--hooks", path, *options)
    assert repo.read("runs") == "run\n"


@pytest.mark.parametrize(
    ("command", "told"),
    [("echo no route >&2; exit 3", "exited with status 3: no route"), ("sleep 60", "was stopped")],
)
def test_a_failed_hook_undoes_nothing(repo, command, told):
    timeout = 0.2 if "sleep" in command else 60
    options = ("--hooks", hooks(repo, command), "--timeout", timeout)
    assert f"hook/notify: {told}" in repo.cave("act", "note", "text=x", *options, status=1).out
    assert repo.claims()[-1] == "api HAS note: x @src:action/note"


def test_a_hooks_file_from_windows(repo):
    repo.write("hooks.json", '\ufeff{\r\n  "notify": "echo é"\r\n}\r\n')
    assert act(repo, "note", "text=x", "--hooks", "hooks.json")["hook"]["output"] == "é\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"notify": "C:\\ops\\x"}', "hooks.json:2: not JSON at column 14"),
        ('["notify"]', "not a JSON object"),
        ('{"notify": ["a"]}', "notify has no command"),
        ('{"notify": "a"}'.encode("utf-16"), "not UTF-8"),
        (None, "No such file"),
    ],
)
def test_a_bad_hooks_file_stops_the_action(repo, content, message):
    if content:
        repo.write("hooks.json", content)
    before = repo.text
    assert message in repo.cave("act", "note", "text=x", "--hooks", "hooks.json", status=1).err
    assert repo.text == before


@pytest.mark.parametrize(
    "words", [[], ["note", "text"], ["note", "a=1", "a=2"], ["note", "--list"]]
)
def test_wrong_usage(folder, words):
    folder.cave("act", "--db", "store.db", *words, status=2)


@pytest.mark.parametrize(
    ("argument", "term"),
    [
        ("हिन्दी", "हिन्दी"),
        (".env", ".env"),  # in use as a name
        (".other", '".other"'),
        ("_", '"_"'),  # in use too, but it would match anything
        ("3 Musketeers", '"3 Musketeers"'),
    ],
)
def test_an_argument_names_the_entity_that_is_meant(repo, argument, term):
    repo.add(".env IS file", "_ IS file", "action/use HAS action: `?x, ?x IS service => ?x IS on`")
    assert act(repo, "launch", f"name={argument}", "--no-check")["rows"]
    [row] = act(repo, "use", f"x={argument}")["rows"]
    assert row["canonical"] == f"{term} IS on @src:action/use"
