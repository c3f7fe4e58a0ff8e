"""The TextMate grammar as VS Code runs it, and the colours of the server and of Pygments."""

import json
import os
import shutil
import tomllib
import zipfile
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cave_git import release
from cave_git.language.document import Document
from cave_git.language.lexical import as_term
from cave_git.language.parts import parts
from tests.support import PROJECT, reference, uid

EXTENSION = PROJECT / "editors/vscode"
KINDS = {
    "comment.line.id": "id",
    "comment": "comment",
    "keyword.control": "keyword",
    "keyword.other.verb": "verb",
    "keyword.operator": "operator",
    "invalid": "operator",
    "variable.other.name": "name",
    "variable.parameter": "variable",
    "entity.other.attribute-name": "attribute",
    "entity.name.function.decorator": "context",
    "entity.name.tag": "tag",
    "string": "string",
    "constant.numeric": "number",
    "source": None,
}
#: Each line, and the kind of each of its words.
CASES = {
    "𝔸pi/café USES NOT kafka": "name verb keyword name",
    "API USES DB": "name verb name",
    "  USES DB": "verb name",
    "  HAS owner: team-1 @src:a.py#L1 #pci:yes": "verb attribute name context tag",
    'a HAS note: "x;y" ;why': "name verb attribute string comment",
    "`a;b` IS c": "string verb name",
    "a HAS p99: ~30 ms +/- 5ms (3σ) @ 90% !": "name verb attribute" + " number" * 7 + " operator",
    "  WHEN NOT load >= 5": "keyword keyword name operator number",
    "  BECAUSE adr-7": "keyword name",
    "@claim WHEN IS word": "keyword name verb name",
    "OWNS REVERSE OWNED-BY": "name verb name",
    "?a USES+ ?b , ?b IS x => ?a NEEDS ?b": (
        "variable verb variable operator variable verb name operator variable verb variable"
    ),
    f"  ;@ {uid(1)}": "id id",
    "; a USES b": "comment comment comment comment",
    "<<<<<<< ours": "operator operator",
}


def node_modules(package):
    """npm puts its packages beside the folder of programs that is on the PATH."""
    folders = (Path(folder).parent for folder in os.get_exec_path())
    found = next((folder for folder in folders if (folder / package).is_dir()), None)
    return found or pytest.skip(f"{package} is not installed")


@pytest.fixture
def textmate(folder):
    """Gives each line's tokens, as pairs of text and kind."""

    def kind(scope):
        return next(kind for start, kind in KINDS.items() if scope.startswith(start))

    def tokens(lines):
        script, env = Path(__file__).with_name("tokenize.js"), {"NODE_PATH": str(modules)}
        grammar = EXTENSION / "cave.tmLanguage.json"
        found = folder.run("node", script, grammar, input=json.dumps(lines), env=env).out
        return [[(text, kind(scope)) for text, scope in line] for line in json.loads(found)]

    modules = node_modules("vscode-textmate")
    return tokens


def own(line):
    return [(part.text, part.kind) for part in parts(line)]


def by_word(tokens):
    return [(word, kind) for text, kind in tokens for word in text.split()]


def test_the_grammar_colours_each_word(textmate):
    found = dict(zip(CASES, textmate(list(CASES)), strict=True))
    assert {line: " ".join(str(k) for _, k in by_word(found[line])) for line in CASES} == CASES


@pytest.mark.parametrize("line", CASES)
def test_the_server_colours_each_word(line):
    assert " ".join(kind for _, kind in by_word(own(line))) == CASES[line]


def test_both_colour_the_conformance_inputs_as_the_parser_reads_them(textmate):
    cases = map(
        json.loads, filter(None, reference("conformance/language.jsonl").read_bytes().split(b"\n"))
    )
    inputs = [(case["input"].removeprefix("\ufeff"), case["ok"]) for case in cases]
    lines = sorted({line.rstrip(" \t\r") for text, _ in inputs for line in text.split("\n")})
    coloured = dict(zip(lines, textmate(lines), strict=True))
    assert [line for line in lines if "".join(text for text, _ in coloured[line]) != line] == []
    assert [line for line in lines if None in dict(by_word(coloured[line])).values()] == []
    statements = [one for text, ok in inputs if ok for one in Document("", text) if not one.prefix]
    assert len(statements) > 200
    wrong = [
        (one.text, missing)
        for one in statements
        for tokens in (coloured[one.text], own(one.text))
        if (missing := expected(one) - {(as_term(text), kind) for text, kind in tokens})
    ]
    assert not wrong, "\n".join(map(str, wrong))


def expected(statement):
    """The tokens that a line must have, going by the claim that the parser made of it."""
    claim, words = statement.claim, statement.body.split()
    found = {(f"@{context}", "context") for context in claim.contexts}
    found |= {
        (f"#{key}" if value is None else f"#{key}:{value}", "tag") for key, value in claim.tags
    }
    found |= {(claim.subject, "name"), (claim.verb, "verb"), (f"{claim.attribute}:", "attribute")}
    literals = {
        term for term in (claim.subject, claim.object, claim.value) if term and term[0] in '"`'
    }
    written = {(text, kind) for text, kind in found if text in words and text not in literals}
    quoted = (term for term in literals if term[0] == term[-1] and term in statement.body)
    return {pair for pair in written if pair[0][0] != "?"} | {(term, "string") for term in quoted}


@pytest.fixture(scope="module")
def lexer():
    pytest.importorskip("pygments")
    points = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["entry-points"]
    return EntryPoint("cave", points["pygments.lexers"]["cave"], "pygments.lexers").load()()


def test_pygments_makes_html(lexer):
    from pygments import highlight
    from pygments.formatters import HtmlFormatter

    html = highlight('<b> HAS a: "x" ; why', lexer, HtmlFormatter(nowrap=True))
    assert html.replace('<span class="w"> </span>', " ").replace("&quot;", '"') == (
        '<span class="n">&lt;b&gt;</span> <span class="k">HAS</span> <span class="na">a:</span>'
        ' <span class="s">"x"</span> <span class="c1">; why</span>\n'
    )


@given(st.lists(st.sampled_from([*' \t\n\r";`@#?,:1é', "=>", "IS", "NOT", "WHEN", "@claim"])))
def test_pygments_keeps_every_character(lexer, pieces):
    text = "".join(pieces)
    assert "".join(piece for _, _, piece in lexer.get_tokens_unprocessed(text)) == text


def test_the_extension_is_packaged_by_npm(folder):
    copy = shutil.copytree(EXTENSION, folder.path / "vscode", ignore=lambda *_: ["node_modules"])
    (copy / "node_modules").symlink_to(node_modules("@vscode/vsce"))
    folder.run("npm", "--prefix", copy, "run", "package")
    with zipfile.ZipFile(copy / "cave-git.vsix") as package:
        manifest = json.loads(package.read("extension/package.json"))
        (language,), (grammar,) = map(manifest["contributes"].get, ("languages", "grammars"))
        named = [manifest["main"], language["configuration"], grammar["path"]]
        assert {f"extension/{name}" for name in named} <= set(package.namelist())
    assert manifest["version"] == release.VERSION
