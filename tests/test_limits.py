"""Past a limit comes a refusal; below it, no recursion error and no quadratic step.

Each command runs under a cap on memory and processor time, set far above what it needs and far
below what a quadratic step would take.
"""

import os

import pytest

from cave_git.language.document import MAX_DEPTH, MAX_LINE
from tests.support import CAVE_GIT, annotate

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the caps need ulimit")

MANY = 10_000
CAPS = 'ulimit -v 1000000; ulimit -t 30; exec "$@"'  # kB, and seconds


def capped(folder, *arguments, **options):
    result = folder.run("sh", "-c", CAPS, "sh", *CAVE_GIT, *arguments, **options)
    assert "internal error" not in result.err
    return result


def nested(depth, last="WHEN last"):
    lines = ["a IS b", *(f"WHEN c{n}" for n in range(1, depth)), last]
    return "".join(f"{' ' * n}{line}\n" for n, line in enumerate(lines))


def long_line(length):
    return 'WHEN NOT a HAS text: "" @src:x'.replace('""', f'"{"x" * (length - 25)}"')


def test_the_longest_claim_at_the_greatest_depth_is_kept(repo):
    capped(repo, "add", input=nested(MAX_DEPTH, long_line(MAX_LINE)))
    assert len(repo.claims()) == MAX_DEPTH + 1
    assert len(repo.claims()[-1]) == MAX_LINE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nested(1, long_line(MAX_LINE + 1)), "<stdin>:2: longer than 100,000 characters"),
        ("a IS" + " b" * 10_000_000, "<stdin>:1: longer than 100,000 characters"),
        (nested(MAX_DEPTH + 1), "<stdin>:1002: nested more than 1,000 levels deep"),
    ],
    ids=["one character", "20 MB", "one level"],
)
def test_past_a_limit(repo, text, message):
    refusal = capped(repo, "add", input=text, status=1).err
    assert refusal.startswith(message)
    assert len(refusal) < 1000
    assert repo.text == ""


@pytest.mark.parametrize("command", [["fmt", "chain.cave"], ["sync", "chain.cave"]])
def test_a_flat_text_whose_layout_would_be_too_deep_is_refused(repo, command):
    text = annotate("\n".join(f"{n} c{n} IS x\n  {n + 1} WHEN c{n + 1} IS x" for n in range(MANY)))
    repo.write("chain.cave", text)
    assert "more than 1,000 levels deep" in capped(repo, *command, status=1).err
    assert (repo.text, repo.read("chain.cave")) == ("", text)


@pytest.mark.parametrize("piece", [" b", ' "', " @b", " #b", " (", " +/-", "\u00a0", "1,", ";"])
def test_a_line_made_of_one_piece(folder, piece):
    line = "a IS b" + piece * ((MAX_LINE - 6) // len(piece))
    assert capped(folder, "parse", "--lenient", input=line).status == 0


def lineage(first):
    steps = range(first + 1, first + MANY)
    cite = (
        f"{n} t{n} EXTENDS t{n - 1}\n  {n - 1} BECAUSE t{n - 1} EXTENDS t{n - 2}" for n in steps
    )
    return [f"{first} t{first} EXTENDS t{first - 1}", *cite]


def children(first):
    return [f"{first} a IS b", *(f"  {n} WHEN c{n}" for n in range(first + 1, first + MANY))]


@pytest.mark.parametrize("shape", [lineage, children])
def test_ten_thousand_deep_or_wide(repo, shape):
    older = [f"0 t{MANY} EXPECTS owner", *(f"{n} s{n} IS t{2 * MANY - 1}" for n in range(1, MANY))]
    repo.text = annotate("\n".join(shape(MANY)))
    repo.write("older.cave", annotate("\n".join(older)))
    union = repo.read("older.cave") + repo.text
    repo.git("add", "knowledge.cave")
    capped(repo, "gate")
    repo.write("ours.cave", repo.text)
    repo.write("base.cave", "")
    capped(repo, "merge-driver", "base.cave", "ours.cave", "older.cave")
    capped(repo, "sync", "older.cave", "--no-record")
    assert repo.text == repo.read("ours.cave") == capped(repo, "export", "--tx").out == union
    capped(repo, "check", status=int(shape is lineage))
    capped(repo, "fmt", "--check")
