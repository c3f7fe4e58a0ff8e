"""A repository with some code for claims to cite."""

import re

from tests.support import Repo

CLIENT = """\
import time


def fetch(url):
    limit = 3
    for attempt in range(limit):
        time.sleep(attempt)
    return None


def close(session):
    session.close()
    return None
"""
CITED = "retry HAS limit: 3 @src:src/client.py#L5-L7"


class Project(Repo):
    def edit(self, old, new, path="src/client.py"):
        text = self.read(path)
        assert old in text
        self.write(path, text.replace(old, new, 1))

    def prepend(self, lines=2, path="src/client.py"):
        self.write(path, "# a header\n" * lines + self.read(path))

    def drift(self, *arguments):
        result = self.cave("drift", "--json", *arguments, status=None)
        found = result.json("drift")
        assert result.status == bool({"changed", "missing"} & found["counts"].keys())
        return found["beliefs"]

    def states(self, *arguments):
        return [belief["state"] for belief in self.drift(*arguments)]

    def evidence(self, *arguments):
        ((one,),) = (belief["evidence"] for belief in self.drift(*arguments))
        return one

    def beliefs(self, name):
        """As `about` shows them, without their ids."""
        return [re.sub(r"^\[\w+\] ", "", line) for line in self.cave("about", name).lines]

    def add_unanchored(self, *claims):
        """Append claims as 0.1.0 did."""
        self.cave("import", input="\n".join(claims))

    def shallow(self, path):
        return Project(self.clone(path, "--depth=1").path)

    def collect_garbage(self):
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "--quiet", "--prune=now")
