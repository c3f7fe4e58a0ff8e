import pytest


@pytest.fixture
def jj(repo, need, monkeypatch):
    need("jj")
    monkeypatch.setenv("JJ_USER", "Tester")
    monkeypatch.setenv("JJ_EMAIL", "tester@example.com")
    repo.run("jj", "git", "init", "--colocate")
    return repo


def codes(repo):
    checks = repo.cave("doctor", "--json", status=1).json("doctor")["checks"]
    return [problem["code"] for check in checks for problem in check["problems"]]


def test_doctor_and_every_write_say_that_nothing_of_ours_runs(jj):
    assert codes(jj) == ["jujutsu-driver", "jujutsu-hooks"]
    assert "Jujutsu runs no git hooks" in jj.cave("init", "--layout", "segments").err
    assert codes(jj) == ["jujutsu-hooks"]
    assert "Jujutsu runs no git hooks" in jj.cave("add", "-c", "a IS b").err


def test_the_hinted_command_finds_what_jujutsu_let_through(jj):
    told = jj.cave("add", "-c", "service EXPECTS owner", "-c", "api IS service").err
    jj.run("jj", "commit", "--message", "Break a shape")
    hinted = told.partition("run: cave-git gate ")[2].partition(";")[0]
    assert "api has no owner" in jj.cave("gate", hinted, status=1).err


def test_segments_merge_there_without_the_driver(jj):
    jj.cave("init", "--layout", "segments")
    jj.run("jj", "commit", "--message", "base")
    base = jj.git("rev-parse", "HEAD").out.strip()
    for name in ("a", "b"):
        jj.run("jj", "new", base)
        jj.add(f"{name} IS service")
        jj.run("jj", "bookmark", "create", name)
    jj.run("jj", "new", "a", "b")
    assert jj.cave("query", "?x IS service").lines == ["?x = a", "?x = b"]


def test_a_workspace_without_git_is_not_told_to_run_git_init(folder, need):
    need("jj")
    folder.run("jj", "git", "init", "--no-colocate")
    assert "run: jj git colocation enable" in folder.cave("doctor", status=1).err
    folder.run("jj", "git", "colocation", "enable")
    folder.cave("init")
