"""Conflicts made by the real Jujutsu, which runs no merge driver and has markers of its own."""

import shutil

import pytest

from tests.support import annotate

pytestmark = pytest.mark.skipif(not shutil.which("jj"), reason="needs jj")

BASE = "1 base IS here"
SIDES = {
    "one": ["2 a USES db", "  3 WHEN up"],
    "two": ["4 b USES db", "  5 WHEN up"],
    "three": ["6 c USES db"],
}


def text(*rows):
    return annotate("\n".join(rows))


@pytest.fixture
def jj(repo, tmp_path):
    settings = tmp_path / "jj.toml"
    settings.write_text('[user]\nname = "Tester"\nemail = "tester@example.com"\n')
    places = {"JJ_CONFIG": str(settings), "XDG_CONFIG_HOME": str(tmp_path / "config")}

    def run(*arguments, **options):
        return repo.run("jj", *arguments, env=places, **options)

    repo.text = text(BASE)
    repo.save()
    for name, rows in SIDES.items():
        repo.branch(name)
        repo.text = text(BASE, *rows)
        repo.save()
    run("git", "init", "--colocate")
    return run


def assert_mends(repo, jj, *sides):
    assert "<<<<<<<" in repo.text
    assert "cave-git repair" in repo.cave("query", "?x USES db", status=1).err
    assert repo.cave("repair").lines[-1] == "repaired knowledge.cave"
    assert repo.text == text(BASE, *(row for side in sides for row in SIDES[side]))
    assert jj("log", "--no-graph", "-r", "@", "-T", "conflict").out == "false"
    assert repo.cave("repair").out == "nothing to repair\n"


@pytest.mark.parametrize("style", ["diff", "diff-experimental", "snapshot", "git"])
@pytest.mark.parametrize("sides", [("two", "one"), ("one", "two", "three")], ids=["2", "3"])
def test_a_merge_in_each_style(repo, jj, style, sides):
    jj("new", *sides, "--config", f"ui.conflict-marker-style={style}")
    assert_mends(repo, jj, *(side for side in SIDES if side in sides))


@pytest.mark.parametrize("command", ["edit", "new"])
def test_a_rebased_commit_is_mended_in_place_or_on_top(repo, jj, command):
    jj("rebase", "-s", "two", "-d", "one")
    jj(command, "two")
    assert_mends(repo, jj, "one", "two")


def test_a_merge_brings_back_what_one_side_lost(repo, jj):
    jj("new", "main")
    repo.text = text(*SIDES["one"])
    jj("new", "@", "two")
    assert_mends(repo, jj, "one", "two")


def test_a_bad_line_in_a_diff_has_its_own_number(repo, jj):
    jj("new", "one", "two")
    repo.text = repo.text.replace("+a USES db", "+a USES db @ 90")
    line = repo.text.splitlines().index("+a USES db @ 90") + 1
    assert repo.cave("repair", status=1).err.startswith(f"knowledge.cave:{line}: ")


def test_a_conflict_saved_on_windows(repo, jj):
    jj("new", "one", "two")
    repo.text = "\ufeff" + repo.text.replace("\n", " \r\n")
    assert_mends(repo, jj, "one", "two")
