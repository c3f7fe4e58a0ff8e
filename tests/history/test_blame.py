import random
import shutil

import pytest

from tests.history.helpers import edit
from tests.support import Repo, annotate


def blamed(repo, *arguments):
    """The commit of each fact."""
    rows = repo.cave("blame", "--json", *arguments).json("blame")["rows"]
    facts = (item["row"]["canonical"].removesuffix(" @src:cli") for item in rows)
    return dict(zip(facts, (item["commit"] and item["commit"]["id"] for item in rows), strict=True))


def test_names_the_commit_author_and_date(repo):
    (id,) = repo.add("api HAS owner: red")
    author = [
        "--author",
        "Platform Team <platform@example.com>",
        "--date",
        "2026-03-01T23:00-05:00",
    ]
    repo.git("commit", "--all", "--no-verify", "--message", "Name the owner", *author)
    commit = repo.git("rev-parse", "HEAD").out.strip()
    (other,) = repo.add("api USES db")
    assert repo.cave("blame", "api").lines == [
        f"{commit[:8]} 2026-03-02 Platform Team  [{id[-8:]}] api HAS owner: red @src:cli",
        f"not committed                      [{other[-8:]}] api USES db @src:cli",
    ]
    (item,) = repo.cave("blame", id[-6:], "--json").json("blame")["rows"]
    assert item["commit"] == {
        "id": commit,
        "author": "Platform Team",
        "email": "platform@example.com",
        "date": "2026-03-02T04:00:00Z",
        "subject": "Name the owner",
        "boundary": False,
    }


def test_only_current_beliefs_are_blamed(repo):
    first = repo.record("a HAS n: 1", "b HAS n: 1", "c HAS n: 1")
    second = repo.record("a HAS n: 2", "b HAS n: 1 @ 0%")
    assert blamed(repo, "?x HAS n: ?n") == {"c HAS n: 1": first, "a HAS n: 2": second}
    assert blamed(repo, "a", "--rev", first) == {"a HAS n: 1": first}
    assert repo.cave("blame", "b HAS n: ?n").err == "no matches\n"


def test_a_merge_takes_no_credit_even_before_it_is_committed(repo):
    repo.branch("topic")
    theirs = repo.record("a USES b")
    repo.switch("main")
    ours = repo.record("c USES d")
    repo.git("merge", "--no-commit", "topic")
    assert blamed(repo) == {"a USES b": theirs, "c USES d": ours}
    repo.add("e USES f")
    merge = repo.save()
    assert blamed(repo) == {"a USES b": theirs, "c USES d": ours, "e USES f": merge}


@pytest.mark.parametrize("old_name", ["notes/kb.cave", "my claims é.txt"])
def test_a_rename_with_a_new_layout_takes_no_credit(repo, old_name):
    repo.git("rm", "knowledge.cave")
    repo.write(old_name, annotate("2 c  USES   d\n1 b USED-BY a").replace("\n", "\r\n"))
    first = repo.save()
    (repo.path / old_name).rename(repo.path / "middle.cave")
    repo.save()
    (repo.path / "middle.cave").rename(repo.path / "knowledge.cave")
    repo.cave("fmt")
    repo.save()
    assert blamed(repo) == {"a USES b": first, "c USES d": first}


def test_a_copy_in_another_file_takes_no_credit(repo):
    repo.write("export.cave", annotate("1 a USES b"))
    repo.save()
    repo.cave("sync", "export.cave")
    assert blamed(repo, "a") == {"a USES b": None}


def test_fmt_citing_and_packing_take_no_credit(repo):
    repo.text = annotate("2 b NEEDS c @ 50.0%\n1 b NEEDED-BY a")
    first = repo.save()
    repo.cave("fmt")
    repo.save()
    repo.cave("init", "--layout", "segments")
    second = repo.record("c NEEDS d")
    repo.cave("derive", "-c", "?x NEEDS ?y, ?y NEEDS ?z => ?x BLOCKS ?z")
    repo.save()
    expected = {"a NEEDS b": first, "b NEEDS c @ 50%": first, "c NEEDS d": second}
    repo.cave("pack", "--all")
    assert blamed(repo, "_ NEEDS _") == expected
    repo.save()
    assert blamed(repo, "_ NEEDS _") == expected


def test_a_symlink_is_followed(repo):
    first = repo.record("a USES b")
    (repo.path / "knowledge.cave").rename(repo.path / "real.cave")
    (repo.path / "knowledge.cave").symlink_to("real.cave")
    repo.save()
    second = repo.record("c USES d")
    assert blamed(repo) == {"a USES b": first, "c USES d": second}


def test_an_edit_in_place_is_its_editors(repo):
    first = repo.record("a HAS n: 1")
    edit(repo, "n: 1", "n: 2")
    assert blamed(repo) == {"a HAS n: 2": None}
    second = repo.save()
    assert blamed(repo) == {"a HAS n: 2": second}
    edit(repo, "n: 2", "n: 1")
    repo.save()
    assert blamed(repo) == {"a HAS n: 1": first}


def test_a_shallow_clone_says_that_rows_may_be_older(repo, tmp_path):
    repo.record("a USES b")
    edge = repo.record("c USES d")
    last = repo.record("e USES f")
    result = repo.clone(tmp_path / "clone", "--depth", 2).cave("blame")
    assert [line.split()[0] for line in result.lines] == [f"^{edge[:7]}"] * 2 + [last[:8]]
    assert "git fetch --unshallow" in result.err


def test_a_blob_that_a_partial_clone_cannot_get_is_not_read_as_empty(repo, tmp_path):
    first = repo.record("a USES b")
    second = repo.record("c USES d")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    repo.path.rename(tmp_path / "away")
    assert clone.cave("blame", status=1).out == ""
    (tmp_path / "away").rename(repo.path)
    assert blamed(clone) == {"a USES b": first, "c USES d": second}


def test_a_lost_blob_is_not_read_as_empty(repo):
    repo.record("a USES b")
    oid = repo.git("rev-parse", "HEAD:knowledge.cave").out.strip()
    repo.record("c USES d")
    (repo.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    assert f"cannot read the blob {oid[:8]}" in repo.cave("blame", status=1).err


def test_before_the_first_commit(folder):
    folder.git("init")
    folder.cave("init")
    folder.cave("add", "-c", "a USES b")
    assert blamed(folder) == {"a USES b": None}


def test_a_database_has_nothing_to_blame(folder):
    folder.cave("add", "--db", "k.db", "-c", "a USES b")
    assert "has no commits" in folder.cave("blame", "--db", "k.db", status=1).err


def test_what_is_remembered_changes_no_answer(repo):
    expected = {f"a USES b{n}": repo.record(f"a USES b{n}") for n in range(3)}
    assert blamed(repo) == expected
    cache = repo.path / ".git/cave/arrivals.json.gz"
    good = cache.read_bytes()
    flipped = good[:40] + bytes([good[40] ^ 1]) + good[41:]
    for content in (good, good[:-9], flipped, b"", b"[]"):
        cache.write_bytes(content)
        assert blamed(repo) == expected
    shutil.rmtree(cache.parent)
    cache.parent.write_text("not a folder")
    assert blamed(repo) == expected


@pytest.mark.parametrize(("seed", "hashing"), [(0, "sha1"), (1, "sha1"), (2, "sha256")])
def test_any_history_gives_the_first_commit_that_had_the_row(tmp_path, seed, hashing):
    """Appends, insertions, losses and merges, made with git's plumbing."""
    rng = random.Random(seed)
    repo = Repo.create(tmp_path / "repo", f"--object-format={hashing}")
    commits = {repo.save(): set()}
    for step in range(1, 40):
        parents = rng.sample(list(commits)[-3:], min(len(commits), rng.choice([1, 1, 2])))
        rows = set().union(*(commits[parent] for parent in parents))
        rows -= set(rng.sample(sorted(rows), min(len(rows), rng.choice([0, 0, 0, 2]))))
        rows |= {100 + step, *rng.sample(range(20), rng.choice([0, 0, 0, 2]))}
        repo.text = annotate("\n".join(f"{n} a USES b{n}" for n in sorted(rows)))
        repo.git("add", "knowledge.cave")
        options = [word for parent in parents for word in ("-p", parent)]
        tree, date = repo.git("write-tree").out.strip(), f"{4_000_000_000 + step} +0000"
        made = repo.git("commit-tree", tree, *options, env={"GIT_COMMITTER_DATE": date})
        commits[made.out.strip()] = rows
        if step % 13 == 0:
            ancestors = repo.git("rev-list", made.out.strip()).lines
            first = {n: c for c in reversed(commits) if c in ancestors for n in commits[c]}
            expected = {f"a USES b{n}": first[n] for n in rows}
            assert blamed(repo, "--rev", made.out.strip()) == expected
