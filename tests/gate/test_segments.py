import pytest

from tests.gate.faults import blame


@pytest.fixture
def segmented(repo):
    repo.cave("init", "--layout", "segments")
    repo.record("api HAS owner: team-red")
    return repo


@pytest.fixture
def diverging(segmented):
    segmented.branch("topic")
    segmented.record("api HAS owner: team-blue", "db IS store")
    segmented.switch("main")
    segmented.record("api HAS owner: team-green", "db IS store")
    return segmented


def test_a_pack_passes_once_its_new_file_is_added(segmented):
    for name in ("db", "cache", "queue"):
        base = segmented.record(f"{name} IS store")
    segmented.cave("pack", "--all")
    refused = segmented.git("commit", "-am", "Pack", status=1).err
    assert "rows are not in the commit\n  hint: run: git add knowledge.d\n" in refused
    assert segmented.commit().err == ""
    assert blame(segmented, f"{base}..") == []


def test_a_commit_of_everything_is_refused_if_it_would_leave_new_rows_out(segmented):
    segmented.write("code.py", "one")
    segmented.save()
    segmented.write("code.py", "two")
    segmented.add("db IS store")
    refused = segmented.git("commit", "-am", "Add the db", status=1).err
    assert "rows are not in the commit\n  hint: run: git add knowledge.d\n" in refused
    segmented.git("add", "knowledge.d")
    assert segmented.git("commit", "-am", "Add the db").err == ""


@pytest.mark.parametrize("chosen", [[], ["code.py"]])
def test_a_commit_of_chosen_files_is_only_told_of_new_rows(segmented, chosen):
    segmented.add("db IS store")
    segmented.write("code.py", "")
    segmented.git("add", "code.py")
    told = segmented.git("commit", "-m", "Code alone", *chosen).err
    assert ".cave: note: git does not track this file" in told


def test_a_merge_tells_of_a_belief_that_both_sides_moved(diverging):
    assert diverging.git("merge", "topic").err.partition(".cave:2: ")[2].splitlines() == [
        "note: both sides changed one belief",
        "  ours:    api HAS owner: team-green @src:cli",
        "  theirs:  api HAS owner: team-blue @src:cli",
        "  current: api HAS owner: team-green @src:cli",
    ]


def test_on_divergence_stops_that_merge_for_a_person_to_finish(diverging):
    diverging.write(".cave.toml", diverging.read(".cave.toml") + 'on-divergence = "conflict"\n')
    diverging.save()
    assert 'on-divergence is "conflict"' in diverging.git("merge", "topic", status=1).err
    diverging.add("api HAS owner: team-blue")
    diverging.commit("Merge")
    assert len(diverging.git("rev-parse", "HEAD^@").lines) == 2


def test_what_the_driver_has_told_is_not_told_again(repo):
    repo.write("knowledge.d/old.cave", "")
    repo.save()
    repo.branch("topic")
    repo.record("api HAS owner: team-blue")
    repo.switch("main")
    repo.record("api HAS owner: team-green")
    assert repo.git("merge", "topic").err.count("both sides changed") == 1


def test_commits_that_only_add_segments_are_checked_together_until_one_is_at_fault(segmented):
    base = segmented.record("service EXPECTS owner")
    segmented.record("db IS service")
    segmented.record("db HAS owner: team-red")
    assert "checking commits" not in segmented.cave("--timings", "gate", f"{base}..").err
    culprit = segmented.record("cache IS service")
    segmented.record("db USES disk")
    (finding,) = segmented.cave("gate", f"{base}..", "--json", status=1).json("gate")["findings"]
    assert (finding["kind"], finding["commit"]) == ("shape", culprit)


def test_a_segment_that_comes_and_goes_within_a_range_is_a_finding(segmented):
    base = segmented.save()
    segmented.record("db IS service")
    added = segmented.git("diff", "--name-only", base).out.strip()
    segmented.record("cache IS service")
    segmented.git("rm", added)
    segmented.save()
    assert "db IS service" in segmented.cave("gate", f"{base}..", status=1).err
