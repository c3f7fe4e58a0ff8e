"""The branching recipes of the CAVE specification, with cave-git for cave."""

import os
import sysconfig

import pytest

from tests.support import annotate

EXPORT = "--tx --max-sensitivity restricted"
UNION = (
    "t=$(mktemp -d) && cave-git sync --db $t/m.db $1 --no-record >/dev/null"
    " && cave-git sync --db $t/m.db $2 --no-record >/dev/null"
    f" && cave-git export --db $t/m.db {EXPORT} --out $1 && rm -rf $t"
)
START = annotate("1 api HAS owner: red\n2 api HAS owner: blue #sensitivity:restricted")


@pytest.fixture
def repo(repo, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    repo.write(".gitignore", "*.db\n")
    repo.text = START
    repo.save()
    return repo


def test_a_branch_with_a_private_store(repo):
    recipe = f"""
        git switch -c reorg-auth
        cave-git sync --db work.db knowledge.cave --no-record
        cave-git add --db work.db -c 'auth USES jwt'
        cave-git export --db work.db {EXPORT} > knowledge.cave
        git commit -am Reorganise
    """
    repo.run("sh", "-ec", recipe)
    assert repo.git("diff", "--numstat", "main").lines == ["2\t0\tknowledge.cave"]
    assert repo.claims()[2:] == ["auth USES jwt @src:cli"]


def test_a_seed_of_current_beliefs_merges_back(repo):
    seed = repo.cave("export", "--current", *EXPORT.split()).out
    repo.cave("sync", "--db", "work.db", "-", "--no-record", input=seed)
    repo.cave("add", "--db", "work.db", "-c", "auth USES jwt")
    assert "merged 1 row and 0 edges; 1 already" in repo.cave("sync", "work.db", "--no-record").out
    assert repo.text.startswith(START)


def test_the_union_by_sync_and_export_is_the_drivers(repo):
    for branch in ("a", "b"):
        repo.branch(branch)
        repo.record(f"{branch} IS new\n  WHEN peak")
    repo.git("merge", "--no-commit", "a")
    ours = repo.text
    repo.git("merge", "--abort")
    repo.git("config", "merge.cave.driver", f"sh -euc '{UNION}' - %A %B")
    repo.git("merge", "a")
    assert repo.text == ours
    assert len(repo.claims()) == 6
