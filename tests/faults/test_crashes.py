"""A writer that dies or fails at any step leaves the old text or the new, and no chores."""

import errno
import os
import shutil
import signal

import pytest

from tests.faults import sabotage, texts
from tests.faults.sabotage import KILLED, Child, at_each_step, calls, die, disk_changes
from tests.support import CAVE_GIT

pytestmark = sabotage.needs_fork

ADD = ("add", "-c", "c USES db", "-c", "d USES db")
OLD, NEW = ["a", "b"], ["a", "b", "c", "d"]


def carries_on(repo):
    """Every kind of command works as it is, and git is offered nothing but the knowledge."""
    held = texts.subjects(repo)
    assert texts.answer(repo) == held
    repo.git("add", "--all")
    assert set(repo.git("ls-files").lines) - {".gitattributes", ".cave.toml"} == {
        *texts.files(repo)
    }
    repo.cave("gate")
    repo.add("z USES db")
    assert texts.subjects(repo) == [*held, "z"]
    assert not [*repo.path.rglob("*.cave-tmp"), *repo.path.rglob("*.draft")]


@pytest.mark.parametrize("store", ["warm", "absent"])
def test_killed_after_each_change_to_the_disk(stocked, store):
    if store == "absent":
        shutil.rmtree(stocked.path / ".git" / "cave")
    outcomes = []
    for repo, result in at_each_step(stocked, ADD, disk_changes, die):
        assert result.status == KILLED
        outcomes.append(texts.subjects(repo))
        carries_on(repo)
    assert {tuple(outcome) for outcome in outcomes} == {tuple(OLD), tuple(NEW)}


def test_killed_while_the_store_catches_up(stocked):
    stocked.add("c USES db", "d USES db")
    for repo, result in at_each_step(stocked, ["status"], disk_changes, die):
        assert result.status == KILLED
        assert texts.answer(repo) == NEW
        assert texts.answer(repo, "--rev", "HEAD") == OLD


@pytest.mark.parametrize("command", ["fmt", "repair"])
def test_killed_while_adopting_a_line_typed_by_hand(stocked, command):
    stocked.text += "c USES db\n"
    typed = texts.files(stocked)
    for repo, result in at_each_step(stocked, [command], disk_changes, die):
        assert result.status == KILLED
        assert texts.files(repo) == typed or texts.subjects(repo) == [*OLD, "c"]
        repo.cave(command)
        assert texts.subjects(repo) == [*OLD, "c"]
        carries_on(repo)


def test_repair_killed_keeps_both_the_row_and_the_edit(stocked):
    committed = texts.rows(stocked)
    for name, data in texts.files(stocked).items():
        stocked.write(name, data.replace(b"a USES db", b"edited USES db"))
    for repo, result in at_each_step(stocked, ["repair"], calls("replace", "fsync"), die):
        assert result.status == KILLED
        repo.cave("repair")
        assert texts.rows(repo).items() >= committed.items()
        assert texts.answer(repo) == ["b", "edited"]


def test_a_store_file_takes_all_of_a_write_or_none(repo):
    repo.cave("add", "--db", "k.db", "-c", "a USES db", "-c", "b USES db")
    outcomes = {
        tuple(texts.answer(copy, "--db", "k.db"))
        for copy, _ in at_each_step(repo, [*ADD, "--db", "k.db"], disk_changes, die)
    }
    assert outcomes == {tuple(OLD), tuple(NEW)}


def test_an_error_at_each_call_is_reported_as_what_it_did(stocked):
    def fail(_repo):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    statuses = set()
    for repo, result in at_each_step(stocked, ADD, calls(*sabotage.CHANGES), fail):
        made = result.status == 0 or "the change is made" in result.err
        assert texts.subjects(repo) == (NEW if made else OLD), result.err
        assert result.status == 0 or "No space left on device" in result.err
        statuses.add(result.status)
        assert texts.answer(repo) == texts.subjects(repo)
    assert 1 in statuses


def test_ctrl_c_leaves_no_draft(stocked):
    def interrupt(_repo):
        signal.raise_signal(signal.SIGINT)

    for repo, result in at_each_step(stocked, ADD, calls("fsync", "replace"), interrupt):
        assert result.status != 0
        assert texts.subjects(repo) in (OLD, NEW)
        assert not [*repo.path.rglob("*.cave-tmp")]


@pytest.mark.parametrize("fatal", [False, True], ids=["refused", "killed"])
@pytest.mark.parametrize("room", [0, 100, 5_000, 40_000])
def test_a_write_that_is_cut_short(stocked, room, fatal):
    """No file may grow past `room`, so a write stops part way, in our code or in SQLite's."""
    resource = pytest.importorskip("resource")

    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)

    before = texts.files(stocked)
    long = f"c USES db ; {'and so on ' * 500}."
    result = Child(stocked, "add", *["-c", long] * 10, prepare=limit).wait()
    assert result.status == (-signal.SIGXFSZ if fatal else 1)
    assert fatal or "File too large" in result.err
    assert texts.files(stocked) == before
    carries_on(stocked)


FULL_DISK = """
mount -t tmpfs -o size=1m none "$DISK" || exit 77
cp -a . "$DISK/repo" && cd "$DISK/repo" && rm .git/cave/*.db
cat /dev/zero >../ballast 2>/dev/null
"$@" add -c 'c USES db'; echo "add: $?"
"$@" query '?who USES db'
rm ../ballast
"$@" add -c 'z USES db' >/dev/null && cp -a . "$AFTER"
"""


def test_a_disk_that_is_really_full(stocked, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or stocked.run(*unshare, "true", status=None).status:
        pytest.skip("needs a mount namespace")
    (disk := tmp_path / "disk").mkdir()
    places = {"DISK": str(disk), "AFTER": str(tmp_path / "after")}
    result = stocked.run(*unshare, "sh", "-c", FULL_DISK, "sh", *CAVE_GIT, env=places, status=None)
    if result.status == 77:
        pytest.skip("cannot mount a small file system")
    assert "No space left on device" in result.expect(0).err
    assert result.lines[0] == "add: 1"
    assert result.out.count("?who") == 2
    assert texts.subjects(type(stocked)(tmp_path / "after")) == [*OLD, "z"]


def unprivileged(repo, *arguments, **options):
    """Root may write anywhere, so it runs the command without that power."""
    if os.geteuid():
        return repo.spawn(*arguments, **options)
    if not shutil.which("setpriv"):
        pytest.skip("as root, needs setpriv")
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"]
    return repo.run(*drop, *CAVE_GIT, *arguments, **options)


@pytest.mark.parametrize("git_dir", ["writable", "read-only"])
def test_a_read_only_folder(stocked, git_dir):
    stocked.add("c USES db")  # leaves the store behind the text
    before = texts.files(stocked)
    stocked.run("chmod", "-R", "a-w", ".")
    try:
        if git_dir == "writable":
            stocked.run("chmod", "-R", "u+w", ".git")
        refusal = unprivileged(stocked, "add", "-c", "d USES db", status=1)
        assert "Permission denied" in refusal.err
        assert unprivileged(stocked, "query", "?who USES db").out.count("?who") == 3
    finally:
        stocked.run("chmod", "-R", "u+w", ".")
    assert texts.files(stocked) == before
    carries_on(stocked)


def test_success_is_reported_only_after_the_text_and_its_name_are_flushed(stocked):
    steps = at_each_step(stocked, ADD, calls("fsync", "replace"), die)
    seen = [(texts.subjects(repo), result.err) for repo, result in steps]
    assert seen[-3:] == [(OLD, ""), (OLD, ""), (NEW, "")]  # the draft, the rename, the folder
