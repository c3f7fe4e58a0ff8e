"""Folders and repositories to run commands in, and small texts to fill them with."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest
from click.testing import CliRunner
from hypothesis import settings
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from cave_git.cli import cli
from cave_git.text import reader

PROJECT = Path(__file__).parent.parent
CAVE_GIT = [sys.executable, "-P", "-m", "cave_git"]


def reference(name):
    """A file of the reference cases, which are kept outside the project; skips without it."""
    path = Path(os.environ.get("REFERENCE_CASES", PROJECT.parent / "shared")) / name
    if not path.exists():
        pytest.skip(f"no reference file {name}", allow_module_level=True)
    return path


def examples(n):
    """Settings for a property test. `make soak` tries TEST_DEPTH times as many."""
    return settings(max_examples=n * int(os.environ.get("TEST_DEPTH", 1)))


def uid(n):
    """The nth of a fixed run of ids from June 2025."""
    return f"01977420-{n:04x}-7000-8000-{n:012x}"


def annotate(text):
    """Annotated text from lines like `  7 WHEN x`, where the number stands for `uid(7)`."""
    lines = []
    for line in dedent(text).strip("\n").split("\n"):
        content = line.lstrip(" ")
        indent, (number, _, rest) = line.removesuffix(content), content.partition(" ")
        lines += [f"{indent};@ {uid(int(number))}", indent + rest] if number.isdigit() else [line]
    return "\n".join(lines) + "\n"


@cache
def _schemas():
    paths = (PROJECT / "schemas").glob("*.json")
    resources = ((p.name, Resource.from_contents(json.loads(p.read_bytes()))) for p in paths)
    return Registry().with_resources(resources)


def validate(document, schema):
    Draft202012Validator({"$ref": f"{schema}.json"}, registry=_schemas()).validate(document)
    return document


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.splitlines()

    def json(self, schema):
        """The output, once it has been validated against schemas/<schema>.json."""
        return validate(json.loads(self.out), schema)

    def expect(self, status):
        assert status is None or self.status == status, f"exit {self.status}\n{self.out}{self.err}"
        return self


@dataclass
class Folder:
    """Every command asserts its exit status; pass `status=None` to accept any."""

    path: Path

    def cave(self, *arguments, input=None, status=0, env=None):
        """Run cave-git in this process, which is much quicker than `spawn`."""
        with chdir(self.path):
            result = CliRunner().invoke(
                cli,
                [str(argument) for argument in arguments],
                input=input,
                env={"CAVE_DEBUG": None, **(env or {})},
                catch_exceptions=False,
            )
        assert "internal error" not in result.stderr, result.stderr
        return Result(result.exit_code, result.stdout, result.stderr).expect(status)

    def spawn(self, *arguments, **options):
        return self.run(*CAVE_GIT, *arguments, **options)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options)

    def run(self, *command, input="", status=0, env=None):
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.path,
            env=os.environ | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        return Result(done.returncode, done.stdout, done.stderr).expect(status)

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()


class Repo(Folder):
    @classmethod
    def create(cls, path, *init_options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", *init_options)
        repo.cave("init")
        repo.save("Set up")
        return repo

    def copy(self, path):
        """As it is now, with an index that vouches for the copied files."""
        copy = Repo(shutil.copytree(self.path, path, True, shutil.ignore_patterns("*.sample")))
        copy.git("update-index", "-q", "--refresh")
        return copy

    def clone(self, path, *options):
        self.git("clone", *options, self.path.as_uri(), path)
        return Repo(path)

    @property
    def text(self):
        return self.read("knowledge.cave")

    @text.setter
    def text(self, text):
        self.write("knowledge.cave", text)

    def claims(self):
        """The canonical line of every row of knowledge.cave, in id order."""
        rows = reader.read("knowledge.cave", self.text.encode()).checked().graph.rows
        return [str(rows[id].claim) for id in sorted(rows)]

    def add(self, *claims):
        """Append claims, and return the new ids."""
        result = self.cave("add", "--json", input="\n".join(claims))
        return [row["id"] for row in json.loads(result.out)["rows"]]

    def commit(self, message="Change", status=0):
        """Commit everything, through the hooks."""
        self.git("add", "--all")
        return self.git("commit", "--message", message, status=status)

    def save(self, message="Change"):
        """Commit everything, past the hooks, which is quicker. Returns the commit."""
        self.git("add", "--all")
        self.git("commit", "--no-verify", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD").out.strip()

    def record(self, *claims):
        """Add claims and commit them. Returns the commit."""
        self.add(*claims)
        return self.save(claims[0])

    def branch(self, name, start="main"):
        self.git("switch", "--create", name, start)

    def switch(self, name):
        self.git("switch", name)
