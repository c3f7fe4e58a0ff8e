"""What the tests of interpretation ask of a repository."""

import re

from tests.support import annotate, uid


def projected(repo, *options):
    return repo.cave("project", "--json", *options).json("project")


def subjects(repo, *options):
    """The subjects of the projection's edges, as one string."""
    return "".join(edge["subject"] for edge in projected(repo, *options)["edges"])


def judgement(repo, id, *options):
    [found] = repo.cave("judge", id, "--json", *options).json("judge")["judgements"]
    return found


def question(repo, name="q"):
    [found] = repo.cave("hypothesis", "list", name, "--json").json("hypothesis")["questions"]
    return found


def records(text):
    """As `annotate`, where `<7>` stands for the entity of row 7."""
    return annotate(re.sub(r"<(\d+)>", lambda n: f"claim/{uid(int(n[1]))}", text))


def diverge(repo, ours, theirs):
    """Run commands on two branches, theirs later, and merge. Returns git's report."""
    for name, commands in (("ours", ours), ("theirs", theirs)):
        repo.branch(name)
        for command in commands:
            repo.cave(*command)
        repo.save()
    return repo.git("merge", "--no-verify", "--no-edit", "ours")
