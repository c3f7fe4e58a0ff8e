import hashlib
import sqlite3
from contextlib import closing

import pytest

CLAIMS = """\
api HAS owner: team-red @src:notes.md#L3 #tier:1 ; as  typed
api USES cache
  WHEN load IS high
db HAS password: hunter2 #sensitivity:restricted
"""
BACKUP = ("backup", "--db", "live.db", "--out", "snap.db")
RESTORE = ("restore", "snap.db", "--db", "live.db")


@pytest.fixture
def live(folder):
    folder.cave("add", "--db", "live.db", input=CLAIMS)
    return folder


@pytest.fixture
def saved(live):
    """The snapshot has four rows, and the store has since got a fifth."""
    live.cave(*BACKUP)
    live.cave("add", "--db", "live.db", "-c", "web IS app")
    return live


def connect(folder, name):
    return closing(sqlite3.connect(folder.path / name, isolation_level=None))


def contents(folder, name):
    with connect(folder, name) as db:
        tables = ("claim", "context", "tag", "provenance", "edge", "fts")
        return [sorted(db.execute(f"SELECT * FROM cave_{t}"), key=repr) for t in tables]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.path.iterdir()}


def refusal(folder, *arguments, status=1):
    """What a command says, once it is seen to have changed no file and left none."""
    before = files(folder)
    error = folder.cave(*arguments, status=status).err
    assert files(folder) == before
    return error


def test_a_restored_store_is_the_store_that_was_backed_up(live):
    made = live.cave(*BACKUP[:-1], "backups/it's #1?.db", "--json").json("snapshot")
    data = (live.path / made["path"]).read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    assert (made["rows"], made["bytes"], made["sha256"]) == (4, len(data), digest)
    checked = live.cave("backup", "--verify", made["path"], "--sha256", digest.upper())
    assert checked.lines == [f"verified {made['path']}: 4 rows", f"sha256 {digest}"]
    live.cave("restore", made["path"], "--db", "new.db", "--sha256", digest)
    assert (live.path / "new.db").read_bytes() == data
    assert contents(live, "new.db") == contents(live, "live.db")


def test_a_snapshot_holds_what_is_committed_in_a_wal_and_nothing_that_is_not(live):
    with connect(live, "live.db") as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("SELECT * FROM cave_claim").fetchall()
        live.cave("add", "--db", "live.db", "-c", "web IS app")
        committed = contents(live, "live.db")
        other.execute("BEGIN")
        other.execute("DELETE FROM cave_tag")
        assert (live.path / "live.db-wal").stat().st_size
        live.cave(*BACKUP)
        assert "a store in use" in live.cave("backup", "--verify", "live.db", status=1).err
    assert contents(live, "snap.db") == committed


def test_an_unversioned_store_gives_a_current_snapshot_and_stays_as_it_is(live):
    with connect(live, "live.db") as db:
        db.execute("PRAGMA user_version = 0")
    before = files(live)["live.db"]
    assert live.cave(*BACKUP, "--json").json("snapshot")["schemaVersion"] == 1
    assert files(live)["live.db"] == before


def test_a_private_store_gets_a_private_snapshot(live):
    (live.path / "live.db").chmod(0o600)
    live.cave(*BACKUP)
    assert (live.path / "snap.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("command", "rows"), [(BACKUP, 5), (RESTORE, 4)])
def test_a_file_is_replaced_only_with_force(saved, command, rows):
    assert "--force" in refusal(saved, *command)
    assert refusal(saved, *command, "--force", "--dry-run", status=0) == ""
    saved.cave(*command, "--force")
    assert [len(contents(saved, name)[0]) for name in sorted(files(saved))] == [rows, rows]


def test_a_damaged_store_can_be_replaced(saved):
    saved.write("live.db", files(saved)["live.db"][:200])
    saved.cave(*RESTORE, "--force")
    assert files(saved)["live.db"] == files(saved)["snap.db"]


@pytest.mark.parametrize(
    "statements",
    [
        "BEGIN IMMEDIATE",
        "BEGIN; SELECT count(*) FROM cave_claim",
        "BEGIN; DELETE FROM cave_tag",
        "PRAGMA journal_mode = WAL; SELECT count(*) FROM cave_claim",
    ],
)
def test_a_store_in_use_is_never_replaced(saved, statements):
    (saved.path / "link.db").symlink_to("live.db")
    with connect(saved, "live.db") as other:
        other.executescript(statements)
        for name in ("live.db", "link.db"):
            assert "in use" in saved.spawn(*RESTORE[:-1], name, "--force", status=1).err
    assert len(contents(saved, "live.db")[0]) == 5


def test_a_journal_left_by_a_crash_is_not_given_another_store(saved):
    saved.write("new.db-journal", "left behind")
    assert "new.db-journal" in refusal(saved, *RESTORE[:-1], "new.db", "--force")


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: b"", "not a SQLite store"),
        (lambda data: b"api IS service\n", "not a SQLite store"),
        (lambda data: data[: len(data) // 2], "is damaged"),
        (lambda data: data.replace(b"cache", b"cachE", 1), "is damaged"),
        ("DELETE FROM cave_claim WHERE subject = 'db'", "refers to a row that is not there"),
        ("DROP INDEX idx_cave_subject", "it has no idx_cave_subject"),
        ("PRAGMA user_version = 9", "schema version 9"),
        ("PRAGMA user_version = 0", "not a snapshot"),
    ],
)
def test_a_bad_snapshot_is_named_and_overwrites_nothing(saved, damage, said):
    if callable(damage):
        saved.write("snap.db", damage(files(saved)["snap.db"]))
    else:
        with connect(saved, "snap.db") as db:
            db.execute(damage)
    assert said in refusal(saved, "backup", "--verify", "snap.db")
    assert said in refusal(saved, *RESTORE, "--force")


def test_a_damaged_store_does_not_replace_a_good_snapshot(saved):
    with connect(saved, "live.db") as db:
        db.execute("DELETE FROM cave_claim WHERE subject = 'db'")
    assert "live.db is damaged" in refusal(saved, *BACKUP, "--force")


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ((*RESTORE, "--force", "--sha256", "0" * 64), 1, "its SHA-256 is"),
        ((*RESTORE, "--force", "--sha256", ""), 2, "64 hexadecimal digits"),
        ((*BACKUP[:-1], "live.db", "--force"), 1, "the file that is being copied"),
        ((*BACKUP[:-1], "knowledge.cave", "--force"), 1, "is for text"),
        (("backup", "--db", "none.db", "--out", "new.db"), 1, "no such store"),
        (("restore", "none.db", "--db", "new.db"), 1, "no such snapshot"),
        (("backup", "--out", "new.db"), 2, "push it"),
        ((*BACKUP, "--verify", "snap.db"), 2, "Give --db and --out"),
        (("restore", "snap.db"), 2, "--db"),
    ],
)
def test_a_mistake_is_named(saved, arguments, status, said):
    assert said in refusal(saved, *arguments, status=status)
