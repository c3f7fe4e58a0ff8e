"""The gate as a hook repository of the pre-commit framework, which installs the project."""

import sys

import yaml

from tests.gate.faults import SOUND, plus, save
from tests.hosts.project import OFFLINE, project_repository
from tests.support import PROJECT


def test_the_pre_commit_framework_installs_and_runs_the_gate(sound, tmp_path, monkeypatch):
    source = project_repository(tmp_path / "cave-git")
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
