import pytest

RULES = """\
; Who feeds whom.

FEEDS REVERSE FED-BY

; about the next rule
?x   NEEDS hen,?x IS "a => b; c"  =>  ?x FED-BY hen ; the label
"""
ACTIONS = """\
; lend a book
action/lend HAS action: `?b IS book,?b=>?b IS lent`
  HAS hook: notify
"""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \t\n") + "\n\n",
    ],
    ids=["clean", "windows", "ragged"],
)
def test_a_file_is_declared_once_however_it_is_saved(repo, save):
    repo.write("rules.cave", save(RULES))
    repo.write("actions.cave", save(ACTIONS))
    repo.cave("derive", "rules.cave")
    repo.cave("act", "--declare", "actions.cave")
    assert [claim for claim in repo.claims() if "/prelude " not in claim] == [
        "FEEDS REVERSE FED-BY @src:cave-derive",
        'rule/5227be071e69 HAS rule: `?x NEEDS hen, ?x IS "a => b; c" => ?x FED-BY hen`'
        " @src:cave-derive ; the label",
        "action/lend HAS hook: notify @src:cave-act",
        "action/lend HAS action: `?b, ?b IS book => ?b IS lent` @src:cave-act ; lend a book",
    ]
    before = repo.text
    repo.cave("derive", "-", input=RULES)
    repo.cave("act", "--declare", input=ACTIONS)
    assert repo.text == before


def test_two_files_do_not_keep_appending_their_preludes(repo):
    repo.write("one.cave", "ONE IS verb\n?x IS a => ?x ONE b\n")
    repo.write("two.cave", "TWO IS verb\n?x IS a => ?x TWO b\n")
    repo.cave("derive", "one.cave", "two.cave")
    before = repo.text
    repo.cave("derive", "one.cave", "two.cave")
    assert repo.text == before


RULE_FAULTS = [
    ("?x needs ?y => ?x IS a", "cannot read needs at column 4", "NEEDS"),
    ("?x IS a => ?y IS b", "binds ?y, in the part at column 12", "spelling"),
    ("?x IS a => _ IS b", "_ cannot stand right of =>", "name a variable"),
    ("?x IS a => ?x is b", "read is as IS", "write it that way"),
    ("?x IS ?a => ?x HAS n: ?a kg", "?a cannot be filled in there", "whole subject"),
    ("?x IS ?a => ?x IS b @?a", "@?a cannot be filled in there", "whole subject"),
    ("?x IS ?a => ?x HAS ?a: 1", "?a: cannot be filled in there", "whole subject"),
    ("?x IS a => ?x IS b @ 90", "@ needs a percentage", "@ 90%"),
    ("?x IS a => ?x HAS n: 1,5", "decimal comma", "decimal point"),
    ("?x IS a => ?x IS b, ?x IS c", "one conclusion", "for each"),
    ("?x IS a => ?x IS b => ?x IS c", "a second =>", "one line"),
    ("?x IS a =>", "nothing after =>", "one line"),
    ("=> a IS b", "no pattern before =>", "one line"),
    ("?x IS a -> ?x IS b", "neither a claim nor a whole rule", "premises => conclusion"),
    ("?x IS a \u21d2 ?x IS b", "neither a claim nor a whole rule", "premises => conclusion"),
    ("?x IS \u201ca\u201d => ?x IS b", "double quotation mark", "straight quotes"),
    ("?x IS\u00a0a => ?x IS b", "no-break space", "ordinary space"),
    ("?x IS a => ?x IS b\r?x IS b => ?x IS c", "carriage return", "LF or CRLF"),
    ("?x IS a => ?x IS b ; w\0hy", "NUL", "UTF-8"),
    ('?x IS "a" => ?x IS `b`', "both kinds of quote", "one kind"),
    ("?x PART-OF n: ?v => ?x IS b", "is an inverse", "CONTAINS"),
    ("?x IS ?v => ?x PART-OF n: ?v", "is the inverse", "HAS"),
    ("?x IS a => ?x USES x y:z", "would read back as another claim", "quote"),
    ("?x IS a => ns:x PART-OF ?x", "would read back as another claim", "quote"),
    ("?x IS a => ?x HAS rule: b", "cannot conclude rule:", "another attribute"),
    ("?x IS a => ?x IS b @src:rule/1234", "own stamp", "another source"),
]
ACTION_FAULTS = [
    ("?x => ?x IS b", "neither a claim nor a whole action", "action/<name> HAS action:"),
    ("lend HAS action: `=> a IS b`", "not a name to run it by", "action/<name>"),
    (
        "action/a HAS action: `?action => a IS b`",
        "cannot name a parameter, in the part at column 23",
        "reserved",
    ),
    ("action/a HAS action: `?x, ?x => a IS b`", "declared twice", "keep one"),
    ("action/a HAS action: `?x => ?y IS b`", "binds ?y", "spelling"),
    ("action/a HAS action: `=> a IS b ; why`", "inside the quotes", "behind"),
    ("action/a HAS action: restart", "there is no =>", "one line"),
]
AUTOMATION_FAULTS = [
    ("automation/a HAS automation: `?x IS a => ?x IS b`", "the step at column 42", "hook/<name>"),
    ("automation/a HAS automation: `?x => hook/b`", "something is missing", "subject VERB"),
]


@pytest.mark.parametrize(
    ("command", "faults"),
    [
        (["derive"], RULE_FAULTS),
        (["act", "--declare"], ACTION_FAULTS),
        (["automate", "--declare"], AUTOMATION_FAULTS),
    ],
)
def test_every_fault_gets_its_line_and_a_hint_and_nothing_is_written(repo, command, faults):
    repo.write("in.cave", "\n".join(["fine IS claim", *(line for line, _, _ in faults)]))
    reports = repo.cave(*command, "in.cave", status=1).err.split("in.cave:")[1:]
    assert len(reports) == len(faults)
    for number, (report, (_, message, hint)) in enumerate(zip(reports, faults, strict=True), 2):
        assert report.startswith(f"{number}: ")
        assert message in report.split("\n")[0]
        assert hint in report.partition("hint: ")[2]
    assert repo.claims() == []


def test_utf_16_is_named(repo):
    repo.write("rules.cave", RULES.encode("utf-16"))
    assert "rules.cave:1: the text is not UTF-8" in repo.cave("derive", "rules.cave", status=1).err
