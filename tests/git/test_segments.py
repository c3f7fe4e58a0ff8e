"""The segments layout, in clones that have no merge driver, as on a hosting service."""

import os
import random
import sys
import time

import pytest

from cave_git.git import settings
from cave_git.text import reader, writer
from tests.support import annotate


@pytest.fixture
def repo(repo):
    repo.cave("init", "--layout", "segments")
    repo.git("config", "--remove-section", "merge.cave")
    repo.git("config", "core.hooksPath", ".git/no-hooks")
    repo.save("Use segments")
    return repo


def segments(repo):
    return {p.name: p.read_bytes() for p in sorted(repo.path.glob("knowledge.d/*.cave"))}


def everything(repo):
    return repo.cave("export", "--tx", "--max-sensitivity", "restricted").out


def assert_each_file_stands_alone(repo):
    for name, text in segments(repo).items():
        assert writer.write(reader.read(name, text).checked().graph) == text


def test_rows_share_a_segment_until_git_has_seen_it(repo):
    repo.add("a USES b")
    repo.add("a USES c")
    first = segments(repo)
    assert len(first) == 1
    repo.save()
    repo.add("a USES d")
    assert len(segments(repo)) == 2
    assert first.items() <= segments(repo).items()
    assert repo.text == ""
    assert len(repo.cave("query", "a USES ?x").lines) == 3


@pytest.mark.parametrize(
    "commands",
    [["add --all"], ["add --all", "commit -m x", "reset HEAD~"], ["stash -u", "stash apply"]],
)
def test_a_segment_that_may_live_on_elsewhere_is_left_alone(repo, commands):
    repo.add("a USES b")
    before = segments(repo)
    for command in commands:
        repo.git(*command.split())
    repo.add("a USES c")
    assert before.items() < segments(repo).items()


def test_branches_that_sync_the_same_rows_pick_different_names(repo):
    for branch in ("one", "two"):
        repo.branch(branch)
        repo.cave("sync", "-", input=annotate("1 a USES b"))
        repo.record(f"{branch} USES b")
    repo.git("merge", "one")
    assert everything(repo).count("a USES b") == 1


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_ten_branches_land_in_any_order_while_main_is_packed(repo, how):
    repo.record("base USES old")
    repo.record("base USES older")
    names = [f"b{n}" for n in range(10)]
    for name in names:
        repo.branch(name)
        repo.record(f"{name} USES x", f"base HAS owner: {name}")
        repo.record(f"{name} USES y")
    repo.switch("main")
    random.Random(how).shuffle(names)
    for n, name in enumerate(names):
        if n % 3 == 0:
            repo.cave("pack", *["--all"] * (n == 6))
            repo.save("Pack")
        if how == "rebase":
            repo.git("rebase", "main", name)
            repo.switch("main")
        repo.git("merge", "--squash" if how == "squash" else "--no-edit", name)
        if how == "squash":
            repo.cave("gate")
            repo.save(name)
    assert everything(repo).count(";@ ") == 2 + 3 * 10
    assert repo.cave("query", "base HAS owner: ?o").lines == ["?o = b9"]
    assert_each_file_stands_alone(repo)


def test_a_segment_restates_the_rows_that_it_cites(repo):
    repo.cave("sync", "-", input=annotate("1 a USES b\n  2 WHEN c"))
    repo.save()
    repo.cave("sync", "-", input=annotate("3 d USES b\n  1 BECAUSE a USES b\n  2 BECAUSE c"))
    assert_each_file_stands_alone(repo)
    whole = "1 a USES b\n  2 WHEN c\n3 d USES b\n  1 BECAUSE a USES b\n  2 BECAUSE c"
    assert annotate("1 a USES b\n  2 WHEN c") in everything(repo)
    assert reader.read("", annotate(whole).encode()).graph.edges == (
        reader.read("", everything(repo).encode()).graph.edges
    )
    repo.git("add", "--all")
    repo.cave("gate")


def test_pack_bounds_its_files_and_changes_no_row(repo):
    for n in range(6):
        repo.record(*(f"s{n} USES l{i}\n  WHEN load{i}" for i in range(5)))
    before = everything(repo)
    planned = repo.cave("pack", "--max-bytes", 2200, "--dry-run", "--json").json("pack")
    assert len(segments(repo)) == 6
    result = repo.cave("pack", "--max-bytes", 2200, "--json").json("pack")
    assert result == planned | {"dryRun": False}
    assert len(result["folded"]) == 6
    assert 1 < len(segments(repo)) < 6
    assert all(len(text) <= 2200 for text in segments(repo).values())
    assert everything(repo) == before
    assert_each_file_stands_alone(repo)
    repo.git("add", "--all")
    repo.cave("gate")
    repo.cave("status")
    assert repo.cave("pack").out == "nothing to pack\n"


def test_packs_are_sealed(repo):
    repo.add("a USES b")
    repo.cave("pack")
    packed = segments(repo)
    repo.add("a USES c")
    repo.cave("pack")
    assert packed.items() < segments(repo).items()
    repo.cave("pack", "--all")
    assert len(segments(repo)) == 1
    assert repo.cave("pack", "--all").out == "nothing to pack\n"


def test_pack_all_empties_the_single_file(repo):
    repo.text = annotate("1 a USES b")
    before = everything(repo)
    assert repo.cave("pack").out == "nothing to pack\n"
    repo.cave("pack", "--all")
    assert (repo.text, everything(repo)) == ("", before)


def test_pack_keeps_the_meaning_of_an_overruled_declaration(repo):
    repo.text = annotate("1 OWNS REVERSE OWNED-BY")
    repo.write("knowledge.d/a.cave", annotate("2 OWNS REVERSE HELD-BY"))
    repo.write("knowledge.d/b.cave", annotate("3 api HELD-BY team"))
    repo.cave("pack")
    assert "api HELD-BY team" in everything(repo)
    assert_each_file_stands_alone(repo)


def test_pack_keeps_a_typed_line(repo):
    repo.write("knowledge.d/a.cave", annotate("1 a USES b") + "typed BY hand\n")
    repo.cave("pack")
    assert "typed BY hand" in everything(repo)


@pytest.mark.parametrize("line", ["; a stray comment\n\n", "typed by\n"])
def test_pack_refuses_to_lose_a_line(repo, line):
    repo.write("knowledge.d/a.cave", annotate("1 a USES b") + line)
    before = segments(repo)
    assert "knowledge.d/a.cave:3: " in repo.cave("pack", status=1).err
    assert segments(repo) == before


def test_pack_needs_segments(repo):
    repo.cave("init", "--layout", "single")
    assert "init --layout segments" in repo.cave("pack", status=1).err


def test_switching_back_keeps_every_row(repo):
    repo.record("a USES b")
    repo.cave("init", "--layout", "single")
    repo.add("a USES c")
    assert repo.claims() == ["a USES c @src:cli"]
    assert len(repo.cave("query", "a USES ?x").lines) == 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'layout = "segments"\n'),
        (
            "# ours\r\nrequire-derived = true",
            '# ours\r\nrequire-derived = true\r\nlayout = "segments"\r\n',
        ),
        ("\ufefflayout='single' # why\n", '\ufefflayout = "segments" # why\n'),
        ('# layout = "single"\n', '# layout = "single"\nlayout = "segments"\n'),
    ],
)
def test_switching_keeps_the_rest_of_the_settings(before, after):
    assert settings.changed(before.encode(), "layout", "segments").decode() == after


def test_other_files_in_the_folder_are_not_knowledge(repo):
    for name in ("README.md", ".#lock.cave", "drafts/a.cave"):
        repo.write(f"knowledge.d/{name}", "not a claim\n")
    repo.record("a USES b")
    assert (
        repo.cave("query", "a USES ?x").out == repo.cave("query", "a USES ?x", "--rev", "HEAD").out
    )


def test_unchanged_files_are_not_read_again(repo):
    repo.record("a USES b")
    repo.cave("query", "a USES ?x")
    script = (
        "import sys; from cave_git.cli import main\n"
        "sys.addaudithook(lambda e, a: e == 'open' and str(a[0])[-5:] == '.cave' and print(a))\n"
        "main()"
    )
    assert repo.run(sys.executable, "-c", script, "query", "a USES ?x").lines == ["?x = b"]


@pytest.mark.parametrize("flag", [None, "--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_keeps_size_and_time_is_seen(repo, flag):
    repo.record("a USES b")
    (path,) = repo.path.glob("knowledge.d/*.cave")
    repo.git("config", "core.trustctime", "false")
    if flag:
        repo.git("update-index", flag, path)
    else:
        time.sleep(1.1)  # git keeps whole seconds, and rereads what is as young as its index
        repo.git("update-index", "--really-refresh", "--force-write-index")
    repo.cave("query", "a USES ?x")
    stat = path.stat()
    path.write_bytes(path.read_bytes().replace(b"USES b", b"USES c"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert repo.cave("query", "a USES ?x").lines == ["?x = c"]


def test_a_sparse_checkout_still_holds_every_row(repo):
    repo.record("a USES b")
    repo.record("c USES d")
    repo.record("e USES f")
    repo.git("sparse-checkout", "set", "--sparse-index", "src")
    assert not segments(repo)
    assert repo.cave("query", "a USES ?x").lines == ["?x = b"]
    assert "git sparse-checkout add knowledge.d" in repo.cave("pack", status=1).err
    assert not (repo.path / "knowledge.d").exists()


@pytest.mark.parametrize("command", ["fmt", "repair"])
def test_lines_typed_into_committed_files_go_to_a_new_segment(repo, command):
    repo.record("a USES b", "  WHEN peak")
    ((name, text),) = segments(repo).items()
    repo.write(f"knowledge.d/{name}", text + b"  WHEN cold\nc USES d\n")
    repo.text = "e USES f\n  VIA g\n"
    repo.cave(command)
    (status,) = repo.git("status", "--porcelain").lines
    assert status.startswith("?? knowledge.d/")
    assert_each_file_stands_alone(repo)
    assert [line for line in everything(repo).splitlines() if ";@" not in line] == [
        f"{line} @src:cli"
        for line in ("a USES b", "  WHEN peak", "  WHEN cold", "e USES f", "  VIA g", "c USES d")
    ]
