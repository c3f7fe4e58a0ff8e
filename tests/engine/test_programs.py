import os
import sys
import time
from pathlib import Path

import pytest

from cave_git.engine import programs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the templates are for /bin/sh")

AWKWARD = [
    "",
    "plain",
    "two  words",
    "it's",
    'a"b',
    "$(touch x)",
    "`touch x`",
    "; touch x",
    "*",
    "é\n",
]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()


def has_ended(pid):
    """Whether the process is gone, or is a zombie, within a generous wait."""
    for _ in range(200):
        with os.popen(f"ps -o stat= -p {pid}") as ps:
            if ps.read().strip()[:1] in ("", "Z"):
                return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("template", ["{v}", '"{v}"'])
def test_a_value_arrives_as_one_word(template):
    for value in AWKWARD:
        outcome = programs.run(f"printf '[%s]' {template} end", {"v": value})
        assert outcome == (f"[{value}][end]", "", None)


@pytest.mark.parametrize("template", ["echo '{v}'", "sh -c 'echo {v}'", "cat <<END\n{v}\nEND"])
def test_a_value_is_never_run_wherever_the_template_puts_it(template):
    for value in AWKWARD:
        assert programs.run(template, {"v": value}).failure is None
    assert not Path("x").exists()


def test_other_braces_and_braces_in_values_are_left():
    outcome = programs.run("a=1; echo {a} {b} {c} ${a}", {"a": "{b}", "b": "2"})
    assert outcome.stdout == "{b} 2 {c} 1\n"


def test_input_need_not_be_read():
    assert programs.run("head -c 3", {}, stdin="abc" * 1_000_000) == ("abc", "", None)


def test_a_failure_is_explained_by_its_last_line():
    outcome = programs.run("echo one >&2; echo two >&2; exit 3", {})
    assert outcome.explanation == "exited with status 3: two"
    assert programs.run("kill -9 $$", {}).failure == "was ended by signal 9"
    assert programs.run("echo {v}", {"v": "\0"}).failure.startswith("could not be started")


@pytest.mark.parametrize(
    ("ending", "bounds", "failure"),
    [
        ("wait", {"timeout": 1}, "was stopped after 1 s"),
        ("yes", {"limit": 1000}, "was stopped for printing more than 1,000 bytes"),
        ("yes >&2", {"limit": 1000}, "was stopped for printing more than 1,000 bytes"),
        ("true", {}, None),
    ],
)
def test_what_a_program_started_ends_with_it(ending, bounds, failure):
    outcome = programs.run(f"sleep 100 & echo $! > pid; {ending}", {}, **bounds)
    assert outcome.failure == failure
    assert max(len(outcome.stdout), len(outcome.stderr)) <= 1000
    assert has_ended(int(Path("pid").read_text()))


def test_an_agent_gets_its_prompt_both_ways_and_the_file_is_removed():
    reply = programs.ask("cat - {prompt-file}; echo {prompt-file}", "é?\n").stdout.splitlines()
    assert reply[:2] == ["é?", "é?"]
    assert not Path(reply[2]).exists()
