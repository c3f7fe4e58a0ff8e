"""Adds our lines to git's hooks and takes them out again, leaving other people's in working order.

Our lines go inside an existing shell script, because hook managers find their configuration
from the script's own name and folder. Any other program is renamed, and run after them.
"""

import os
import re
import stat
from pathlib import Path

from cave_git import files

#: The hooks of a clone and of a bare repository, and the file in hooks/ with the lines of each.
HOOKS = {
    "pre-commit": "gate.sh",
    "pre-merge-commit": "gate.sh",
    "prepare-commit-msg": "revert.sh",
    "pre-push": "pre-push.sh",
}
SERVER_HOOKS = {"pre-receive": "pre-receive.sh"}

_BLOCK = re.compile(rb"^# >>> cave-git\r?\n.*?^# <<< cave-git\r?\n", re.MULTILINE | re.DOTALL)
_SHELL = re.compile(rb"#![^\n]*[/ ](?:ba|da|z|k)?sh\b[^\n]*\n")
_KEPT = ".before-cave-git"
_HOST = b"""#!/bin/sh
# Made by cave-git init. A hook that was here before runs last.
if [ -x "$0%b" ]; then exec "$0%b" "$@"; fi
""" % (_KEPT.encode(), _KEPT.encode())


def is_installed(hook: Path) -> bool:
    return _is_executable(hook) and _block(hook.name) in hook.read_bytes()


def has_our_lines(hook: Path) -> bool:
    return hook.is_file() and _BLOCK.search(hook.read_bytes()) is not None


def install(hook: Path) -> None:
    script = hook.read_bytes() if hook.is_file() else b""
    can_host = has_our_lines(hook) or (_is_executable(hook) and not hook.is_symlink())
    if not (can_host and _SHELL.match(script)):
        if os.path.lexists(hook):
            hook.replace(_kept(hook))
        script = _HOST
    shebang, _, rest = _BLOCK.sub(b"", script).partition(b"\n")
    hook.parent.mkdir(parents=True, exist_ok=True)
    files.replace(hook, shebang + b"\n" + _block(hook.name) + rest)
    hook.chmod(hook.stat().st_mode | stat.S_IXUSR)


def uninstall(hook: Path) -> None:
    script = _BLOCK.sub(b"", hook.read_bytes())
    if script != _HOST:
        files.replace(hook, script)
    elif os.path.lexists(_kept(hook)):
        _kept(hook).replace(hook)
    else:
        hook.unlink()


def _block(name: str) -> bytes:
    lines = files.shipped(f"hooks/{(HOOKS | SERVER_HOOKS)[name]}").removeprefix("#!/bin/sh\n")
    return f"# >>> cave-git\n{lines}# <<< cave-git\n".encode()


def _kept(hook: Path) -> Path:
    return hook.with_name(hook.name + _KEPT)


def _is_executable(hook: Path) -> bool:
    return hook.is_file() and os.access(hook, os.X_OK)
