"""A `--db` store: its schema, its versions and their migration."""

import sqlite3
from contextlib import closing

import pytest

from cave_git.store import tables

UNVERSIONED = "DROP TABLE cave_provenance; DROP INDEX idx_cave_tag_claim; PRAGMA user_version = 0"
COMMANDS = [["export", "--db", "s.db"], ["add", "--db", "s.db", "-c", "x IS y"], ["sync", "s.db"]]


class File:
    def __init__(self, path):
        self.path = path

    def run(self, script):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(script)

    def select(self, query):
        with closing(sqlite3.connect(self.path)) as connection:
            return connection.execute(query).fetchall()


@pytest.fixture
def store(repo):
    claim = "api HAS p99: ~1.5K ms +/- 20 ms @src:apm.md#L3 @scope:eu #slo @ 90% ; weekly"
    repo.cave("import", "--db", "s.db", "-c", claim, "-c", "  UNLESS peak @src:cli")
    return File(repo.path / "s.db")


def test_what_other_tools_find_in_it(store):
    assert store.select("PRAGMA user_version") == [(1,)]
    columns = (
        "id = tx, value_text, value_num, value_unit, value_approx, delta_num, sigma_level, conf"
    )
    assert store.select(f"SELECT {columns} FROM cave_claim ORDER BY tx") == [
        (1, "~1.5K ms", 1500, "ms", 1, 20, 2, 0.9),
        (1, None, None, None, 0, None, 2, 1),
    ]
    assert store.select("SELECT key, value FROM cave_tag") == [("slo", None)]
    assert store.select("SELECT role FROM cave_edge") == [("WHEN",)]
    assert store.select("SELECT subject FROM cave_fts WHERE cave_fts MATCH 'weekly'") == [("api",)]
    indexes = {name for (name,) in store.select("SELECT name FROM sqlite_master")}
    assert {"idx_cave_context_claim", "idx_cave_tag_claim"} <= indexes


def test_a_write_migrates_an_unversioned_store(repo, store):
    provenance = "SELECT dimension, value FROM cave_provenance ORDER BY 1"
    store.run(UNVERSIONED)
    repo.cave("import", "--db", "s.db", "-c", "x IS y")
    assert store.select("PRAGMA user_version") == [(1,)]
    assert store.select(provenance) == [("actor", "cli"), ("domain", "eu"), ("source", "apm.md")]
    assert store.select("SELECT count(*) FROM cave_fts") == [(3,)]


@pytest.mark.parametrize("command", [COMMANDS[0], [*COMMANDS[1], "--dry-run"], COMMANDS[2]])
def test_a_read_leaves_an_unversioned_store_as_it_is(repo, store, command):
    store.run(UNVERSIONED)
    before = store.path.read_bytes()
    assert repo.cave(*command).out
    assert store.path.read_bytes() == before


def test_a_migration_that_fails_at_its_last_step_changes_nothing(repo, store, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("disk I/O error")

    store.run(UNVERSIONED)
    before = store.path.read_bytes()
    monkeypatch.setattr(tables, "index_for_search", fail)
    assert "disk I/O error" in repo.cave(*COMMANDS[1], status=1).err
    assert store.path.read_bytes() == before
    monkeypatch.undo()
    repo.cave(*COMMANDS[1])


def test_version_2_is_used_as_it_is(repo, store):
    store.run("CREATE INDEX idx_cave_tx ON cave_claim (tx); PRAGMA user_version = 2")
    repo.cave(*COMMANDS[1])
    assert store.select("PRAGMA user_version") == [(2,)]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("PRAGMA user_version = 3", "schema version 3, and this release reads up to 2"),
        ("DROP INDEX idx_cave_verb", "it has no idx_cave_verb"),
        ("ALTER TABLE cave_claim DROP COLUMN comment", "it has no cave_claim.comment"),
        ("DROP TABLE cave_claim; PRAGMA user_version = 0", "not a CAVE store"),
    ],
)
def test_refused_by_name_and_left_alone(repo, store, command, script, cause):
    store.run(script)
    before = store.path.read_bytes()
    assert cause in repo.cave(*command, status=1).err
    assert (store.path.read_bytes(), repo.text) == (before, "")


@pytest.mark.parametrize("name", ["knowledge.cave", ".gitattributes"])
def test_text_is_not_made_into_a_store(repo, name):
    assert (
        "--db takes a SQLite store" in repo.cave("add", "--db", name, "-c", "a IS b", status=1).err
    )
    assert repo.git("status", "--porcelain").out == ""


def test_a_read_creates_no_store(folder):
    assert "no such store" in folder.cave("export", "--db", "typo.db", status=1).err
    assert not list(folder.path.iterdir())
