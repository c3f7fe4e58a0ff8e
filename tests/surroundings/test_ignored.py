import shlex

import pytest


@pytest.mark.parametrize("pattern", ["*.d", "*.d\r\n", "*.cave\n.*\n!.git*\n", "knowledge.*/"])
def test_init_shows_git_what_a_pattern_hides(plain, pattern):
    plain.write(".gitignore", pattern)
    plain.save()
    said = plain.cave("init", "--layout", "segments").lines
    assert "add an exception to .gitignore, because git ignores knowledge.d/" in said
    plain.run(*shlex.split(said[-2].partition("run: ")[2]))
    plain.add("a IS b")
    plain.git("add", "knowledge.d")
    plain.git("commit", "--message", "Add")
    assert plain.git("status", "--porcelain", "--ignored").out == ""
    assert plain.cave("init").lines == ["already set up"]


@pytest.mark.parametrize("file", [".gitignore", ".git/info/exclude"])
def test_doctor_finds_a_pattern_that_came_later(repo, file):
    repo.cave("init", "--layout", "segments")
    with (repo.path / file).open("a") as patterns:
        patterns.write("*.d\n")
    assert "git ignores knowledge.d/" in repo.cave("doctor", status=1).out
    repo.cave("init")
    repo.cave("doctor")


def test_a_commit_that_leaves_an_ignored_segment_out_says_why(repo):
    repo.cave("init", "--layout", "segments")
    assert repo.cave("add", "-c", "a IS b").err == ""
    repo.save()
    repo.write(".gitignore", "*.d\n")
    repo.add("c IS d")
    assert "hint: git ignores it; run: cave-git init" in repo.commit(status=None).err


def test_one_file_needs_no_exception_for_segments(plain):
    plain.write(".gitignore", "*.d\n")
    plain.cave("init")
    assert plain.read(".gitignore") == "*.d\n"
