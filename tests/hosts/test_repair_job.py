import pytest

from tests.hosts.runners import DEFAULT_BRANCH


@pytest.fixture
def host(host):
    host.options = ["--repair"]
    host.variables["CAVE_PUSH_TOKEN"] = "token"
    host.author.record("shop HAS floor: 1", "shop NEEDS till")
    host.author.record("shop NEEDS sign")
    host.push()
    host.author.branch("topic", DEFAULT_BRANCH)
    return host


def tip(remote):
    return remote.git("rev-parse", "topic").out


def test_what_was_done_in_a_browser_becomes_history_once(host):
    author = host.author
    author.git("config", "core.hooksPath", "none")  # a host runs no hooks
    author.git("checkout", "HEAD^", "--", "knowledge.cave")  # as the Revert button does
    author.save(f"Revert\n\nThis reverts commit {author.git('rev-parse', 'HEAD').out.strip()}.")
    lines = author.text.replace("floor: 1", "floor: 2").splitlines(keepends=True)
    author.text = "".join(lines[:-2]) + "shop NEEDS door\n"
    author.save()
    run = host.run(event := host.request("topic"), job="repair")
    assert run.passed, run.log
    answer = host.remote.cave("query", "--rev", "topic", "shop NEEDS ?x, shop HAS floor: ?n")
    assert (answer.lines, answer.err) == (["?x = door  ?n = 2"], "")
    assert host.run(event).passed
    before = tip(host.remote)
    assert host.run(event, job="repair").passed
    assert tip(host.remote) == before


def test_a_line_that_cannot_be_read_fails_the_job_and_a_fork_is_left_alone(host):
    host.author.text += "shop\n"
    host.author.save()
    run = host.run(host.request("topic"), job="repair")
    assert not run.passed
    assert f"knowledge.cave:{host.author.text.count(chr(10))}:" in run.log
    fork = host.create("someone/fork")
    host.author.text = host.author.text.removesuffix("\n") + " NEEDS door\n"
    host.author.save()
    event = host.request("topic", project="someone/fork")
    before = tip(fork), tip(host.remote)
    assert host.run(event, job="repair").passed
    assert (tip(fork), tip(host.remote)) == before
