"""The manual's way out for a committed secret: one replacement, all through history."""

import subprocess

from tests.faults import texts
from tests.support import Repo


def test_rewritten_history_passes_the_gate_and_an_old_clone_cannot_slip_back(stocked, tmp_path):
    stocked.record("db HAS password: hunter22")
    stocked.cave("derive", "-c", "?x HAS password: ?p => ?x IS guarded")
    stocked.save("Cite the row")
    # What git-filter-repo does. The two words have one length, so the stream's counts still hold.
    history = stocked.git("fast-export", "main").out.replace("hunter22", "REDACTED")
    stocked.git("init", tmp_path / "rewritten")
    clean = Repo(tmp_path / "rewritten")
    subprocess.run(["git", "fast-import"], cwd=clean.path, input=history.encode(), check=True)
    clean.git("reset", "--hard")
    clean.cave("init")
    clean.cave("gate", "HEAD")
    assert texts.rows(clean).keys() == texts.rows(stocked).keys()
    assert "hunter22" not in clean.git("log", "--patch").out
    assert "has two contents" in clean.git("pull", "--no-rebase", stocked.path, status=1).err
