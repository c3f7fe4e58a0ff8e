"""Each hook manager, with a committed configuration of a team's own that leaves a trace."""

import sys
from typing import NamedTuple

TRACE = "echo theirs >> ../ran"


class Manager(NamedTuple):
    program: str
    files: dict[str, str]
    command: tuple[str, ...]

    def adopt(self, repo):
        for name, text in self.files.items():
            repo.write(name, text)
        repo.save("Adopt a hook manager")
        self.install(repo)

    def install(self, repo):
        repo.run(*self.command)


PRE_COMMIT = f"""\
# The team's hooks.
default_install_hook_types: [pre-commit, pre-merge-commit, pre-push]
repos:
-   repo: local
    hooks:
    -   {{id: a, name: a, language: system, stages: [pre-commit], entry: "sh -c '{TRACE}'"}}
"""
MANAGERS = {
    "husky": Manager("husky", {".husky/pre-commit": f"{TRACE}\n"}, ("husky",)),
    "lefthook": Manager(
        "lefthook",
        {"lefthook.yml": f"pre-commit:\n  jobs:\n    - run: {TRACE}\n"},
        ("lefthook", "install"),
    ),
    "pre-commit": Manager(
        sys.executable,
        {".pre-commit-config.yaml": PRE_COMMIT},
        (sys.executable, "-m", "pre_commit", "install"),
    ),
}
