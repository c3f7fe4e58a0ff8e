"""The gate as other systems run it: the pre-commit framework, GitHub Actions and GitLab CI.

Each installs the project for real, but offline, so its dependencies are those of the tests.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.gate.faults import SOUND, UNOWNED, plus, save
from tests.support import PROJECT, Repo

OFFLINE = {
    "PIP_NO_INDEX": "1",
    "PIP_NO_DEPS": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one as the value of build isolation
    "PIP_IGNORE_INSTALLED": "1",
    "PIP_NO_COMPILE": "0",
    "PYTHONPATH": os.pathsep.join(p for p in sys.path if Path(p).name == "site-packages"),
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the project as it is on disk."""
    clone = Repo(tmp_path_factory.mktemp("cave-git"))
    for name in ("cave_git", "hooks", "merge-driver", "schemas"):
        shutil.copytree(PROJECT / name, clone.path / name)
    for name in (".gitignore", ".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, clone.path)
    clone.git("init")
    clone.save()
    return clone


def test_the_pre_commit_framework_installs_and_runs_the_gate(sound, source, tmp_path, monkeypatch):
    for name, value in {**OFFLINE, "PRE_COMMIT_HOME": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(name, value)
    sound.cave("init", "--uninstall")
    page = (PROJECT / "docs/guides/gate.md").read_text("utf-8")
    config = yaml.safe_load(page.partition("```yaml\n")[2].partition("```")[0])
    config["repos"][0] |= {"repo": str(source.path), "rev": source.save()}
    sound.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    sound.save()
    sound.run(sys.executable, "-m", "pre_commit", "install")
    sound.git("init", "--bare", tmp_path / "remote.git")
    sound.git("remote", "add", "origin", tmp_path / "remote.git")

    (sound.path / "knowledge.cave").unlink()
    assert "a row of HEAD is gone" in sound.commit(status=1).err
    sound.text = plus("7 web IS app")
    assert "Passed" in sound.commit().err

    sound.branch("topic")
    save(sound, plus("7 web IS app\n8 job IS app"))
    sound.switch("main")
    assert "is gone" in sound.git("merge", "--no-ff", "-s", "ours", "topic", status=1).err
    sound.git("merge", "--abort")

    for _ in ("the first push", "a later one"):
        culprit = save(sound, SOUND)
        assert f"commit {culprit[:8]}" in sound.git("push", "origin", "main", status=1).out
        sound.git("reset", "--hard", "HEAD~")
        sound.git("push", "origin", "main")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_github_workflow_passes_actionlint(repo):
    repo.write(".github/workflows/knowledge.yml", repo.cave("template", "github").out)
    assert repo.run("actionlint").out == ""


@pytest.fixture
def runner(sound, source, tmp_path):
    """Runs a script as a host would, in a clone that was never set up, at a merged request.

    The programs that would call the host only write down their arguments.
    """
    sound.branch("topic")
    save(sound, UNOWNED)
    sound.switch("main")
    clone = sound.clone(tmp_path / "checkout")
    clone.git("switch", "--detach")
    clone.git("merge", "--no-ff", "origin/topic")
    tools = tmp_path / "tools"
    scripts = {"pip": f'exec "{sys.executable}" -m pip "$@"', "gh": "", "curl": ""}
    for name, script in scripts.items():
        clone.write(tools / name, f'#!/bin/sh\n{script}\necho "$@" > {name}.log\n').chmod(0o755)
    site = tmp_path / "site"
    environment = OFFLINE | {
        "PIP_TARGET": str(site),
        "PYTHONPATH": os.pathsep.join([str(site), OFFLINE["PYTHONPATH"]]),
        "PATH": os.pathsep.join([str(tools), str(site / "bin"), os.environ["PATH"]]),
    }

    def run(script, status=0, **variables):
        return clone.run("bash", "-ec", script, env=environment | variables, status=status)

    return run


def test_the_commands_of_the_github_workflow(sound, source, runner, tmp_path):
    workflow = yaml.safe_load(sound.cave("template", "github").out)
    steps = {s["name"]: s["run"] for s in workflow["jobs"]["gate"]["steps"] if "run" in s}
    install = steps.pop("Install cave-git")
    assert "fill it in" in runner(install, status=1, **workflow["env"]).err
    runner(install, CAVE_GIT_SOURCE=f"git+{source.path.as_uri()}@main")
    assert (tmp_path / "site/bin/cave-git").exists()

    summary = tmp_path / "summary.md"
    given = {"BASE": "origin/main", "RUNNER_TEMP": str(tmp_path), "NUMBER": "7"}
    [annotation] = runner(steps.pop("Gate"), status=1, **given).lines
    assert annotation.startswith("::error file=knowledge.cave,line=14,")
    runner(steps.pop("Review"), GITHUB_STEP_SUMMARY=str(summary), **given)
    assert "1 new violation" in summary.read_text("utf-8")
    posted = runner(steps.pop("Comment") + "cat gh.log", **given).out.split()
    assert posted[:3] == ["pr", "comment", "7"]
    assert Path(posted[-1]).read_bytes() == summary.read_bytes()
    assert not steps


def test_the_commands_of_the_gitlab_jobs(sound, source, runner):
    jobs = yaml.safe_load(sound.cave("template", "gitlab").out)
    install, *before = jobs[".cave-git"]["before_script"]
    gate, review = (
        "\n".join(before + jobs[f"knowledge-{j}"]["script"]) for j in ("gate", "review")
    )
    runner(install, CAVE_GIT_SOURCE=str(source.path))

    base = sound.git("rev-parse", "main").out.strip()
    request = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_COMMIT_BEFORE_SHA": "0" * 40}
    for event in (request, {"CI_COMMIT_BEFORE_SHA": base}, {"CI_COMMIT_BEFORE_SHA": "0" * 40}):
        assert "web has no owner" in runner(gate, status=1, **event).err
    [artifact] = jobs["knowledge-review"]["artifacts"]["paths"]
    assert (
        "1 new violation" in runner(f"{review}! [ -e curl.log ] && cat {artifact}", **request).out
    )
    posted = runner(f"{review}cat curl.log", CAVE_REVIEW_TOKEN="made-up", **request).out
    assert f"body@{artifact}" in posted
