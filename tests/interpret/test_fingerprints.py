import hashlib

import pytest

from tests.interpret.reading import projected, records
from tests.support import annotate, uid

TEXT = annotate("""
    1 b HAS size: 5 @src:x @eu
    2 a USES NOT b @ 12.5% ; a comment
    3 a USES c
""")


def sha256(*lines):
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode()).hexdigest()


def inputs(repo, *options):
    return projected(repo, *options)["fingerprints"]


def test_each_is_as_the_manual_spells_it(repo):
    repo.text = TEXT
    assert inputs(repo, "--as-of", uid(2), "--at", "1970-01-02") == {
        "policy": sha256("cave-git.policy 1", "include", "reject", "reject", "internal"),
        "snapshot": sha256(
            "cave-git.snapshot 1",
            *(uid(1), "b", "HAS", "", "size", "5", "eu src:x", "1"),
            *(uid(2), "a", "USES NOT", "b", "", "", "", "0.125"),
        ),
        "validTime": sha256("cave-git.valid-time 1", 86_400_000),
    }
    assert inputs(repo)["validTime"] is None


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        (["--statusless", "exclude"], ["policy"]),
        (["--branches", "all"], ["policy"]),
        (["--unselected", "all"], ["policy"]),
        (["--max-sensitivity", "restricted"], ["policy"]),
        (["--as-of", uid(2)], ["snapshot"]),
        (["--as-of", uid(3)], []),
        (["--at", "2026"], ["validTime"]),
        (["--at", "2025-01-01"], []),
        (["--from", "c"], []),
    ],
)
def test_an_option_changes_only_its_own(repo, options, changed):
    repo.text = TEXT
    before, after = inputs(repo, "--at", "2025"), inputs(repo, "--at", "2025", *options)
    assert [name for name in before if before[name] != after[name]] == changed


def test_a_row_that_leaves_the_graph_as_it_is_changes_the_snapshot(repo):
    repo.text = TEXT
    before = projected(repo)
    repo.cave("judge", uid(3), "--status", "accepted")
    after = projected(repo)
    assert after["fingerprint"] == before["fingerprint"]
    assert after["fingerprints"]["snapshot"] != before["fingerprints"]["snapshot"]


def test_hidden_rows_change_none_even_when_they_change_the_graph(repo):
    repo.text = records("1 a USES b\n3 a USES c\n")
    before = projected(repo, "--at", "2025")
    repo.text = records("""
        1 a USES b
        2 vault USES b #sensitivity:restricted
        3 a USES c
        4 vault USES b @ 50%
        5 <1> HAS judgement: rejected #sensitivity:restricted
    """)
    after = projected(repo, "--at", "2025")
    assert after["fingerprint"] != before["fingerprint"]
    assert after["fingerprints"] == before["fingerprints"]


def test_an_analysis_has_them_and_recording_it_changes_none(repo):
    pytest.importorskip("igraph")
    repo.text = TEXT
    first, second = (repo.cave("graph", "rank", "--record", "--json").json("graph") for _ in "12")
    assert first["fingerprints"] == second["fingerprints"] == inputs(repo)
    assert second["run"] == first["run"] | {"new": False}


def test_every_format_has_them(repo):
    networkx = pytest.importorskip("networkx")
    parquet = pytest.importorskip("pyarrow.parquet")
    repo.text = TEXT
    for ending in ("graphml", "dot", "parquet"):
        repo.cave("project", "--at", "2025", "--out", f"g.{ending}")
    names = ["policy_fingerprint", "snapshot_fingerprint", "valid_time_fingerprint"]
    for name, digest in zip(names, inputs(repo, "--at", "2025").values(), strict=True):
        assert networkx.read_graphml(repo.path / "g.graphml").graph[name] == digest
        assert f'{name}="{digest}"' in repo.read("g.dot")
        assert (
            parquet.read_schema(repo.path / "g.parquet").metadata[name.encode()].decode() == digest
        )
