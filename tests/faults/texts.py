"""Repositories in each layout, and what they hold, read with none of the product's code."""

import re

from tests.support import Repo

LAYOUTS = ["single", "segments"]
ROW = re.compile(r"^ *;@ (\S{36}).*\n *(.*)$", re.MULTILINE)


def set_up(path, layout, *git_options):
    path.mkdir(parents=True)
    repo = Repo(path)
    repo.git("init", *git_options)
    repo.cave("init", "--layout", layout)
    repo.save("Set up")
    return repo


def files(repo):
    """The bytes of each file of the knowledge, by its path."""
    paths = [*repo.path.glob("knowledge.cave"), *repo.path.glob("knowledge.d/*.cave")]
    return {path.relative_to(repo.path).as_posix(): path.read_bytes() for path in sorted(paths)}


def rows(repo):
    """The line of each row, by id and in id order."""
    text = b"".join(files(repo).values()).decode().replace("\r\n", "\n")
    return dict(sorted(ROW.findall(text)))


def subjects(repo):
    return [line.split()[0] for line in rows(repo).values()]


def answer(repo, *options):
    """The subjects of all USES claims, as a query finds them."""
    found = repo.cave("query", "?who USES ?what", "--json", *options).json("query")
    return sorted(match["bindings"]["who"] for match in found["matches"])
