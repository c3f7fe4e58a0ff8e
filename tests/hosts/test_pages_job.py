from tests.hosts.runners import DEFAULT_BRANCH


def test_the_job_publishes_the_default_branch_without_hidden_rows(host):
    host.options = ["--pages"]
    host.author.write(".cave.toml", 'repository-url = "https://host.example/shop"')
    commit = host.author.record("till IS fast", "vault IS safe #sensitivity:confidential")
    run = host.run(host.push(), job="pages")
    assert run.passed, run.log
    page = (run.site / "entity/till.html").read_text("utf-8")
    assert f"/commit/{commit}" in page
    assert f"/edit/{DEFAULT_BRANCH}/knowledge.cave" in page
    assert not (run.site / "entity/vault.html").exists()


def test_no_other_branch_is_published(github):
    github.options = ["--pages"]
    github.author.branch("topic", DEFAULT_BRANCH)
    for event in (github.push("topic"), github.request("topic")):
        assert github.run(event, job="pages").site is None
