"""Runs the user's own command lines: hooks and agents.

A template comes from the person who runs us, never from the knowledge. The values that fill it
do come from the knowledge, so no shell ever reads one as code. A run is bounded in time and in
output, and whatever it started ends with it.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

TIMEOUT = 600.0  # seconds
OUTPUT_LIMIT = 8 << 20  # bytes, of each stream

_PLACEHOLDER = re.compile(r"(?<!\$)\{([^{}]+)\}")
_FENCED = re.compile(r"^```(?:cave)?[ \t\r]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_DRAIN = 1.0  # seconds to wait for a pipe that a detached process still holds


class Outcome(NamedTuple):
    stdout: str
    stderr: str
    failure: str | None  # completes "the hook ...", as in "exited with status 3"

    @property
    def explanation(self) -> str:
        """The failure, followed by the last line that the program wrote to standard error."""
        return ": ".join([self.failure or "succeeded", *self.stderr.strip().splitlines()[-1:]])


def run(
    template: str,
    values: Mapping[str, str],
    *,
    stdin: str = "",
    timeout: float = TIMEOUT,
    limit: int = OUTPUT_LIMIT,
) -> Outcome:
    """Run a shell command with each `{name}` of `values` filled in. Other braces are left."""
    with tempfile.TemporaryFile() as source:  # unlike a pipe, it need not be read
        source.write(stdin.encode())
        source.seek(0)
        try:
            script, variables = _filled(template, values)
            process = subprocess.Popen(
                [*_SHELL, script],
                bufsize=0,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | variables,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Outcome("", "", f"could not be started ({error})")
    return _supervise(process, timeout, limit)


def ask(template: str, prompt: str, *, timeout: float = TIMEOUT) -> Outcome:
    """Give an agent its prompt, on standard input and in `{prompt-file}`."""
    with tempfile.TemporaryDirectory(prefix="cave-git-") as directory:
        path = Path(directory, "prompt.md")
        path.write_bytes(prompt.encode())
        return run(template, {"prompt-file": str(path)}, stdin=prompt, timeout=timeout)


def unfenced(reply: str) -> str:
    """The code blocks of an agent's reply or, if it has none, all of it."""
    return "\n".join(_FENCED.findall(reply) or [reply])


def _filled(template: str, values: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The script, and the environment variables through which it gets the values.

    Quoting a value in place would be undone by a template that puts its own quotes round it.
    """
    variables: dict[str, str] = {}

    def fill(match: re.Match[str]) -> str:
        if match[1] not in values:
            return match[0]
        name = f"CAVE_VALUE_{len(variables)}"
        variables[name] = values[match[1]]
        return _word(name, variables[name])

    return _PLACEHOLDER.sub(fill, template), variables


def _supervise(process: "subprocess.Popen[bytes]", timeout: float, limit: int) -> Outcome:
    assert process.stdout and process.stderr
    out, err = (
        _Capture(pipe, limit, lambda: _kill_tree(process.pid))
        for pipe in (process.stdout, process.stderr)
    )
    try:
        status = process.wait(timeout)
        ending = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
        failure = ending if status else None
    except subprocess.TimeoutExpired:
        failure = f"was stopped after {timeout:g} s"
    finally:
        _kill_tree(process.pid)
        process.wait()
    stdout, stderr = out.text(), err.text()
    if out.overflowed or err.overflowed:
        failure = f"was stopped for printing more than {limit:,} bytes"
    return Outcome(stdout, stderr, failure)


class _Capture:
    """Reads a pipe in the background, up to a limit."""

    def __init__(self, pipe: IO[bytes], limit: int, on_overflow: Callable[[], None]) -> None:
        self._data = bytearray()
        self._limit = limit
        self._thread = threading.Thread(target=self._read, args=(pipe, on_overflow), daemon=True)
        self._thread.start()

    @property
    def overflowed(self) -> bool:
        return len(self._data) > self._limit

    def text(self) -> str:
        self._thread.join(_DRAIN)
        return self._data[: self._limit].decode(errors="replace")

    def _read(self, pipe: IO[bytes], on_overflow: Callable[[], None]) -> None:
        with pipe:
            while not self.overflowed and (chunk := pipe.read(1 << 16)):
                self._data += chunk
            if self.overflowed:
                on_overflow()


if sys.platform == "win32":
    _SHELL = ("powershell.exe", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command")

    def _word(variable: str, value: str) -> str:
        """PowerShell 5.1 escapes nothing for a program, so some values would become several."""
        if re.search(r'"|\s.*\\\Z', value, re.DOTALL):
            cause = (
                "PowerShell would split a value that holds a double quote or ends in a backslash"
            )
            raise ValueError(f"{cause}; have the program read it from standard input")
        return f"${{env:{variable}}}"

    def _kill_tree(pid: int) -> None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)

else:
    _SHELL = ("/bin/sh", "-c")

    def _word(variable: str, value: str) -> str:
        """Spell a value so that it is one shell word, both outside and inside double quotes."""
        return value if shlex.quote(value) == value else f'${{{variable}+"${variable}"}}'

    def _kill_tree(pid: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for zombies
            os.killpg(pid, signal.SIGKILL)
