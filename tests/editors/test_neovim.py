import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support import PROJECT

pytest.importorskip("pygls")


@pytest.fixture
def neovim():
    """The first on PATH that is new enough for our lines of configuration."""
    check = ["--clean", "--headless", "+if has('nvim-0.11') | quit | else | cquit | endif"]
    for program in filter(None, (shutil.which("nvim", path=path) for path in os.get_exec_path())):
        if subprocess.run([program, *check], capture_output=True).returncode == 0:
            return program
    return pytest.skip("Neovim 0.11 is not installed")


def test_a_session_in_neovim(neovim, known, tmp_path):
    before = known.text
    env = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("STATE", "CACHE", "DATA")}
    env["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    config, script = PROJECT / "editors/neovim/cave.lua", Path(__file__).with_name("session.lua")
    seen = known.run(neovim, "--clean", "--headless", "-u", config, "-l", script, env=env)
    assert json.loads(seen.out) == {"marked": "uses", "superseded": True}
    assert known.text.startswith(before)
    assert known.claims()[11:] == ["😀/é USES kafka @src:cli", "checkout HAS owner: money @src:cli"]
    known.commit()
