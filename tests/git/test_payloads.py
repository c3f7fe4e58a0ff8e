"""Two clones sync one store, and only one of them writes the rows' provenance out."""

import re

import pytest

PAYLOAD = re.compile(r' \{"provenance".*')


def texts(repo):
    return [path for path in repo.path.rglob("*.cave") if ".git" not in path.parts]


def actors(repo):
    [match] = repo.cave("query", "a IS b", "--json").json("query")["matches"]
    return match["claim"]["provenance"]["actors"]


def drop_payloads(repo):
    for path in texts(repo):
        path.write_text(PAYLOAD.sub("", path.read_text()))


@pytest.fixture(params=["single", "segments"])
def synced(request, repo, tmp_path):
    """The branch `bare` has the rows as the first release wrote them."""
    store = tmp_path / "store.db"
    repo.cave("add", "--db", store, "-c", "a IS b @src:wiki", "-c", "c IS d")
    repo.cave("init", "--layout", request.param)
    repo.save()
    for branch in ("full", "bare"):
        repo.branch(branch)
        repo.cave("sync", store)
        if branch == "bare":
            drop_payloads(repo)
        repo.save()
    return repo


@pytest.mark.parametrize(("ours", "theirs"), [("bare", "full"), ("full", "bare")])
def test_they_merge_cleanly_and_keep_the_provenance(synced, ours, theirs):
    before = synced.git("rev-parse", "bare").out.strip()
    synced.switch(ours)
    synced.git("merge", theirs, "--no-edit")
    assert actors(synced) == ["cli"]
    synced.cave("gate", "main..HEAD")
    assert synced.cave("repair", "--json").json("repair")["steps"] == []
    synced.cave("derive", "-c", "?x IS b => ?x IS known")
    synced.commit()
    synced.git("switch", "--detach", before)
    assert actors(synced) == []


def test_a_payload_that_is_deleted_by_hand_is_an_edit_and_comes_back(synced):
    synced.switch("full")
    drop_payloads(synced)
    assert "a row was edited" in synced.commit(status=1).err
    synced.cave("repair")
    assert synced.git("diff", "HEAD").out == ""
