"""Every problem has a stable code, and the column, in characters, at which its cause starts.

In these texts, `^` stands before the character that an editor should underline from.
"""

import ast
import pickle
import re

import pytest

from cave_git.errors import CaveError, InputError, Problem
from cave_git.git import settings
from cave_git.language import bodies
from cave_git.language.query import Piece, parse_query
from cave_git.text import reader
from tests.language.typed import Typed
from tests.support import PROJECT, uid

CODED = ["language", "text", "git", "gate", "repair", "setup", "errors.py", "files.py"]
MAKERS = {"Problem", "note", "repaired", "warning", "CaveError", "UnmergedError"}


def marked(text):
    """The text without its ^, and the line and column that the ^ marks."""
    before, after = text.split("^")
    lines = before.split("\n")
    return before + after, (len(lines), len(lines[-1]) + 1)


def places(problems):
    return [(problem.code, (problem.line, problem.column)) for problem in problems]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("no-verb", "a IS b\n^café"),
        ("not-a-verb", "東京 ^is-in Japan"),
        ("lower-case-verb", "uses   ^uses db"),
        ("lower-case-verb", "a IS b\n  ^uses db"),
        ("lower-case-not", "é ^is not up"),
        ("lower-case-qualifier", "a IS b\n  ^when peak load"),
        ("no-subject", "^# heading"),
        ("no-parent", "^USES db"),
        ("no-object", "😀 ^USES @prod"),
        ("no-value", "naïve HAS\t^owner:"),
        ("no-colon", "é HAS ^weight 5 kg"),
        ("colon-in-name", "é USES ^http://x"),
        ("partly-quoted", 'é IS very ^"big"'),
        ("empty-qualifier", "a IS b\n    ^WHEN"),
        ("bad-qualifier", "a IS b\n  WHEN NOT ^très chaud ici"),
        ("bad-confidence", 'é IS "a  b"   ^@ 190%'),
        ("bad-confidence", "a IS b\n  WHEN é > 5 ^@ 90"),
        ("repeated-metadata", "é IS b @ 90% ^@ 90%"),
        ("repeated-important", "é IS b ! ^!"),
        ("bad-margin", "é IS 5 ^+/- 0"),
        ("bad-sigma", "é IS 5 +/- 1 ^(0σ)"),
        ("empty-tag", "é IS b ^#"),
        ("stray-word", "b IS b @prod ^b"),
        ("tab-indent", "a IS b\n ^\tWHEN c"),
        ("carriage-return", "é IS b^\rc IS d"),
        ("conflict-marker", "^======="),
        ("odd-character", "a IS b\n  WHEN café IS u^\u200bp"),
        ("odd-character", "café^\u00a0IS\u00a0up"),
        ("odd-character", "é HAS size: big^\u00a0one"),
        ("unclosed-quote", 'é IS ^"big'),
        ("decimal-comma", "v1,5 HAS größe: ^1,5 kg"),
        ("number-as-text", "é HAS n: ^1,000 @prod"),
        ("joined-words", "é IS ^not up #tag"),
        ("confidence-as-context", "é IS b ^@90%"),
        ("variable-as-name", "a IS b\n  USES ^?x"),
        ("placeholder", "é HAS owner: ^…"),
        ("similar-verb", "é ^FIXES bug"),
        ("en-dash", "é USES ^a\u2013b"),
        ("verb-clash", "a IS b\n^USES REVERSE TAKEN-BY"),
        ("bad-confidence", "café HAS\n  size: 5 ^@ 190%"),
        ("decimal-comma", "café HAS\n    größe: ^1,5"),
    ],
)
def test_typed_claims(code, text):
    text, place = marked(text)
    assert places(Typed(text.encode()).problems) == [(code, place)]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"], ids=["plain", "byte-order mark"])
def test_bytes_that_are_not_utf8(start):
    problems = Typed(start + "a IS b\né ".encode() + b"\xff").problems
    assert places(problems) == [("not-utf8", (2, 3))]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("missing-id", f";@ {uid(1)}\né IS b\n  ^WHEN c"),
        ("bad-id", ";@ 12\n^é IS b"),
        ("loose-id", f";@ {uid(1)}\né IS b\n  ^;@ {uid(2)}"),
        ("id-conflict", f";@ {uid(1)}\né IS b\n  ;@ {uid(1)}\n  ^WHEN c"),
    ],
)
def test_stored_text(code, text):
    text, place = marked(text)
    assert places(reader.read("in", text.encode()).problems) == [(code, place)]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("query-syntax", "?s IS é, ?s ^needs db"),
        ("stray-comma", "?s IS é, ^, ?s IS b"),
        ("odd-character", "?s IS é, ?s^\u00a0IS b"),
        ("unbound-variable", "?s IS é\n  ?s IS b, ^?n > 5"),
        ("not-a-time", "?s IS é\n  ^WHERE tx > never"),
    ],
)
def test_queries(code, text):
    text, place = marked(text)
    with pytest.raises(InputError) as refusal:
        parse_query(text)
    assert places(refusal.value.problems) == [(code, place)]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("query-syntax", "?a IS é, ?a ^needs b => ?a IS c"),
        ("unbound-variable", "?a IS é => ?a   USES ^?b"),
        ("bad-confidence", "?a IS é =>  ?a IS c  ^@ 190%"),
        ("two-conclusions", "?a IS é => ?a IS b, ^?a IS c"),
        ("no-pattern", "^=> a IS b"),
    ],
)
def test_rules_count_from_the_column_of_their_text(code, text):
    text, (_, column) = marked(text)
    with pytest.raises(CaveError) as refusal:
        bodies.parse_rule(Piece(text, 11))
    problem = refusal.value.problem()
    assert (problem.code, problem.column) == (code, column + 10)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("unknown-setting", '# é\n  ^layuot = "single"'),
        ("bad-setting", '"layout"  = ^"é"'),
        ("bad-toml", 'layout = "é" ^x'),
        ("odd-character", "layout = ^“single”"),
    ],
)
def test_settings(code, text):
    text, place = marked(text)
    with pytest.raises(InputError) as refusal:
        settings.parse(text.encode())
    assert places(refusal.value.problems) == [(code, place)]


def test_a_problem_is_shown_without_its_code_and_column():
    assert str(Problem("bad", code="bad-thing").at("in", 3, column=7)) == "in:3: bad"


def test_an_error_keeps_its_details_across_processes():
    error = CaveError("bad", "mend it", cli_hint="pass --mend", code="bad-thing", column=7)
    expected = Problem("bad", "mend it", cli_hint="pass --mend", code="bad-thing", column=7)
    assert pickle.loads(pickle.dumps(error)).problem() == expected


def codes_in_the_source():
    """Where each problem or error is made, and the expression that gives its code."""
    for path in sorted((PROJECT / "cave_git").rglob("*.py")):
        name = path.relative_to(PROJECT / "cave_git")
        makers = MAKERS if name.parts[0] in CODED else {"Problem"}
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(ast.Name(maker) | ast.Attribute(attr=maker)) if maker in makers:
                    given = {keyword.arg: keyword.value for keyword in node.keywords}
                    yield f"{name}:{node.lineno}", given.get("code")


def test_every_problem_in_the_source_has_a_code_in_kebab_case():
    codes = dict(codes_in_the_source())
    assert [place for place, code in codes.items() if code is None] == []
    names = {code.value for code in codes.values() if isinstance(code, ast.Constant)}
    assert {"missing-id", "tab-indent", "row-removed"} <= names
    assert [name for name in names if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)] == []
