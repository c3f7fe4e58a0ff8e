"""Reviewing what changed since a time."""


def test_since_compares_with_the_last_commit_before_then(repo):
    for day, claim in ("10", "a IS old"), ("20", "b IS recent"):
        repo.add(claim)
        repo.git("add", "--all")
        when = {"GIT_COMMITTER_DATE": f"2020-01-{day}T12:00:00Z"}
        repo.git("commit", "--no-verify", "--message", claim, env=when)
    repo.add("c IS uncommitted")

    def since(*arguments):
        review = repo.cave("diff", "--json", "--since", *arguments).json("diff")
        return [item["entity"] for item in review["items"]]

    assert since("2020-01-20") == ["b", "c"]
    assert since("2020-01-20", "HEAD") == ["b"]
    assert since("2019") == ["a", "b", "c"]
    assert since("2 weeks ago") == since("7d") == ["c"]
    assert "is not a time" in repo.cave("diff", "--since", "lately", status=1).err
