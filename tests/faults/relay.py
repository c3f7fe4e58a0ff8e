"""Runs git's hooks and merge driver in this process, since starting Python costs ten times more.

Git runs its real hooks and configuration. Only `cave.python` is a script, which hands its
arguments, folder, environment and input to a thread here, while the caller waits for git.
"""

import os
import shlex
import sys
import threading
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.support import Folder, Result

_SCRIPT = f"""#!/bin/sh
[ -n "$RELAY" ] || exec {shlex.quote(sys.executable)} "$@"
shift 3
case "$*" in *pre-push) cat ;; esac >"$RELAY/input"
printf '%s\\0' "$PWD" "$@" >"$RELAY/arguments"
env -0 >"$RELAY/environment"
echo run >"$RELAY/request"
read -r status <"$RELAY/reply"
[ -s "$RELAY/output" ] && cat "$RELAY/output" >&2
exit "$status"
"""


class Relay:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "python"
        folder.mkdir()
        self.python.write_text(_SCRIPT)
        self.python.chmod(0o755)
        for name in ("request", "reply"):
            os.mkfifo(folder / name)

    @contextmanager
    def serving(self):
        """Gives the variables under which the script calls back, and does not start Python."""
        crashes = []
        thread = threading.Thread(target=self._serve, args=[crashes])
        thread.start()
        try:
            yield {"RELAY": str(self.folder)}
        finally:
            (self.folder / "request").write_text("stop\n")
            thread.join()
        assert not crashes, crashes[0]

    def _serve(self, crashes):
        while (self.folder / "request").read_text() == "run\n":
            try:
                result = self._run()
            except Exception:
                crashes.append(traceback.format_exc())
                result = Result(1, "", crashes[-1])
            (self.folder / "output").write_text(result.out + result.err, "utf-8")
            (self.folder / "reply").write_text(f"{result.status}\n")

    def _run(self):
        folder, *arguments = self._entries("arguments")
        variables = dict(entry.split("=", 1) for entry in self._entries("environment"))
        given = (self.folder / "input").read_text("utf-8")
        with mock.patch.dict(os.environ, variables):
            return Folder(Path(folder)).cave(*arguments, input=given, status=None)

    def _entries(self, name):
        return os.fsdecode((self.folder / name).read_bytes()).split("\0")[:-1]
