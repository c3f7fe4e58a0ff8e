import hashlib
import random
import shutil
import subprocess

import pytest

from tests.interpret.reading import diverge, projected, records, subjects
from tests.support import uid

STATUSES = """
1 a CAUSE x
2 b CAUSE x
3 c CAUSE x
4 d CAUSE x
5 e CAUSE x
6 f CAUSE x
7 <1> HAS judgement: proposed
8 <2> HAS judgement: accepted
9 <3> HAS judgement: disputed
10 <4> HAS judgement: rejected
11 <5> SUPERSEDED-BY-CLAIM <2>
"""


def test_statuses_and_the_statusless_policy(repo):
    repo.text = records(STATUSES)
    assert subjects(repo) == "abcf"
    assert subjects(repo, "--statusless", "exclude") == "abc"
    refusal = repo.cave("project", "--statusless", "reject", status=1)
    assert refusal.err.startswith(f"no status is recorded for [{uid(6)[-8:]}] f CAUSE x\n")
    assert projected(repo)["records"] == [uid(n) for n in range(7, 12)]


def test_as_of_cuts_the_records_too(repo):
    repo.text = records(STATUSES)
    assert [subjects(repo, "--as-of", uid(n)) for n in (2, 9, 10)] == ["ab", "abcdef", "abcef"]
    assert subjects(repo, "--as-of", uid(2)[-8:]) == "ab"
    assert projected(repo, "--as-of", "2020")["nodes"] == []


def test_the_graph_is_the_positive_beliefs_without_the_machinery(repo):
    repo.add(
        "OWNS REVERSE OWNED-BY",
        "service EXPECTS owner",
        "api OWNED-BY red @ 70%",
        "api HAS latency: 5ms @production",
        "tide IS 2m",
        "moon EXISTS",
        "api USES NOT ftp",
        "api USES old",
        "api USES old @ 0%",
        "rule/0123456789ab HAS rule: `?a USES ?b => ?b EXISTS`",
        "rule/0123456789ab HAS derive-watermark: x",
        "claim/1234 HAS judgement: paid",
    )
    graph = projected(repo)
    assert graph["nodes"] == ["api", "claim/1234", "moon", "red", "tide"]
    [edge] = graph["edges"]
    assert list(edge.values())[:-1] == ["red", "OWNS", "api", ["src:cli"], 0.7]
    assert [each.get("value") for each in graph["properties"]] == ["5ms", "paid", None, "2m"]


def test_valid_time_is_that_of_query_narrowed_by_judgements(repo):
    _, b, _ = repo.add("a CAUSE x @2025", "b CAUSE x", "mine HAS output: 2M -> 6M t/yr @2030..2034")
    repo.cave("judge", b, "--valid", "2025-06..2026-01")
    times = ["2024", "2025-05-31", "2025-06", "2026-01-31T23:59:59Z", "2026-02"]
    assert [subjects(repo, "--at", time) for time in times] == ["", "a", "ab", "b", ""]
    assert projected(repo, "--at", "2031-07")["properties"][0]["value"] == "3.495M t/yr"


def test_status_comes_before_valid_time_and_that_before_hypotheses(repo):
    a, b = repo.add("a CAUSE x @2025", "b CAUSE x @2025")
    repo.cave("hypothesis", "open", "q", "Why?", a, b)
    repo.cave("project", "--at", "2025", status=1)
    assert subjects(repo, "--at", "2030") == ""
    repo.cave("project", "--at", "2030", "--statusless", "reject", status=1)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("<9> HAS judgement: accepted", f"no row has the id {uid(9)}"),
        ("<1> SUPERSEDED-BY-CLAIM <9>", f"no row has the id {uid(9)}"),
        ("<1> SUPERSEDED-BY-CLAIM b", "no row has the id b"),
        ("<1> HAS judgement: superseded", "nothing supersedes"),
        ("<1> HAS judgement: maybe", "malformed"),
        ("<1> HAS judged-valid: soon", "malformed"),
        ("<1> HYPOTHESIS-FOR question/q", "q was never opened"),
        ("question/q HAS selected-hypothesis: <1>", "q was never opened"),
    ],
)
def test_an_unsound_record_fails_with_its_id_until_it_is_retracted(repo, record, message):
    repo.text = records(f"1 a CAUSE x\n2 {record}")
    refusal = repo.cave("project", status=1)
    assert message in refusal.err and f"cave-git retract {uid(2)[-8:]}" in refusal.err
    assert refusal.out == ""
    repo.cave("retract", uid(2))
    assert subjects(repo) == "a"


def test_the_fingerprint_is_of_the_content_as_the_manual_spells_it(repo):
    repo.add("b HAS size: 5 @src:x @eu", "a USES b @ 12.5% ; a comment")
    spelt = (
        "cave-git.projection 1\na\nUSES\nb\n\n\nsrc:cli\n0.125\nb\nHAS\n\nsize\n5\neu src:x\n1\n"
    )
    assert projected(repo)["fingerprint"] == hashlib.sha256(spelt.encode()).hexdigest()


def test_the_projection_is_the_same_in_either_merge_direction_a_clone_and_a_pack(repo, tmp_path):
    repo.cave("init", "--layout", "segments")
    a, b, c = repo.add("a CAUSE x", "b CAUSE x", "c CAUSE x @ 30%")
    repo.save()
    before = projected(repo)
    diverge(
        repo,
        [("add", "-c", "d CAUSE x"), ("judge", a, "--superseded-by", b)],
        [("hypothesis", "open", "q", "Why?", b, c), ("hypothesis", "select", "q", b)],
    )
    merged = projected(repo)
    assert subjects(repo) == "bd" and merged["fingerprint"] != before["fingerprint"]
    assert projected(repo, "--rev", "main") == before
    repo.switch("ours")
    repo.git("merge", "--no-verify", "--no-edit", "theirs^")
    assert projected(repo) == merged
    assert projected(repo.clone(tmp_path / "clone")) == merged
    repo.git("reset", "main")  # or pack would leave so few committed files as they are
    segments = list(repo.path.glob("knowledge.d/*.cave"))
    repo.cave("pack")
    assert len(list(repo.path.glob("knowledge.d/*.cave"))) < len(segments)
    assert projected(repo) == merged


def test_records_are_as_sensitive_as_what_they_tell_of(repo):
    pytest.importorskip("igraph")
    a, secret = repo.add("a CAUSE x", "insider CAUSE x #sensitivity:restricted")
    repo.cave("judge", secret, "--status", "accepted", "--valid", "2025..", "-m", "insider said")
    repo.cave("judge", a, "--superseded-by", secret, "-m", "It was the insider")
    hidden_reason = repo.claims()[-1]
    repo.cave("judge", a, "-m", "Amended")
    repo.cave("hypothesis", "open", "q", "Why?", a, secret)
    repo.cave("hypothesis", "select", "q", secret)
    repo.cave("hypothesis", "remove", "q", secret, "-m", "insider", "--sensitivity", "public")
    repo.cave("hypothesis", "remove", "q", a, "-m", "insider", "--sensitivity", "confidential")
    repo.cave("graph", "walk", "insider", "--max-sensitivity", "restricted", "--record")
    assert "#sensitivity:restricted" in hidden_reason
    for published in (repo.cave("export", "--tx").out, repo.cave("project", "--json").out):
        assert not any(word in published for word in (secret, "insider", "Amended", "superseded"))


def test_a_hidden_rejection_still_leaves_a_claim_out(repo):
    a, _ = repo.add("a CAUSE x #sensitivity:public", "b CAUSE x #sensitivity:public")
    repo.cave("judge", a, "--status", "rejected")
    assert subjects(repo, "--max-sensitivity", "public") == "b"
    assert projected(repo, "--max-sensitivity", "public")["records"] == []


@pytest.mark.parametrize("seed", range(8))
def test_hidden_claims_and_any_records_about_them_change_nothing(repo, seed):
    rng = random.Random(seed)
    visible = STATUSES + '12 question/q HAS hypothesis-question: "Why?"\n'
    hidden = [f"{n} s{n} CAUSE x" for n in range(20, 24)]
    forms = [
        "<{}> SUPERSEDED-BY-CLAIM <{}>",
        "<{}> SUPERSEDED-BY-CLAIM <1>",
        "<{}> SUPERSEDED-BY-CLAIM <2>",
        "<{}> HAS judgement: maybe",
        "<{}> HYPOTHESIS-FOR question/q",
        "<{}> HYPOTHESIS-FOR question/r",
        "question/q HAS selected-hypothesis: <{}>",
    ]
    hidden += [
        f"{n} {rng.choice(forms).format(*rng.sample(range(20, 25), 2))}" for n in range(30, 42)
    ]
    policies = [[], ["--statusless", "reject"], ["--at", "2025"]]
    repo.text = records(visible)
    expected = [repo.cave("project", "--json", *policy, status=None) for policy in policies]
    repo.text = records(visible + "".join(f"{row} #sensitivity:confidential\n" for row in hidden))
    assert [repo.cave("project", "--json", *policy, status=None) for policy in policies] == expected
    repo.cave("project", "--max-sensitivity", "confidential", status=1)


@pytest.fixture
def awkward(repo):
    """The projection, as JSON, of names that each format has to escape."""
    repo.add('a<b>&\\ USES `say "hi"\t]]>` @ 50%', "é USES a<b>&\\ @eu", "é HAS size: 1.5K kg")
    return projected(repo)


def test_graphml_reads_back(repo, awkward):
    networkx = pytest.importorskip("networkx")
    repo.cave("project", "--out", "g.graphml")
    graph = networkx.read_graphml(repo.path / "g.graphml")
    assert sorted(graph) == awkward["nodes"]
    assert graph.graph["fingerprint"] == awkward["fingerprint"]
    assert "1.5K kg" in graph.nodes["é"]["properties"]
    assert [(a, d["verb"], b, d["confidence"], d["claim"]) for a, b, d in graph.edges.data()] == [
        (e["subject"], e["verb"], e["object"], e["confidence"], e["claim"])
        for e in awkward["edges"]
    ]
    repo.text = records("1 bell\a USES é")
    assert "bell\\u0007" in networkx.parse_graphml(repo.cave("project", "--format", "graphml").out)


def test_dot_quotes_every_name(repo, awkward):
    dot = repo.cave("project", "--format", "dot").out
    assert '  "a<b>&\\\\" -> "`say \\"hi\\"\t]]>`" [label="USES 50%", confidence="0.5"' in dot
    assert awkward["fingerprint"] in dot


@pytest.mark.skipif(not shutil.which("gc"), reason="needs Graphviz")
def test_graphviz_reads_the_dot(repo, awkward):
    dot = repo.cave("project", "--format", "dot").out
    counted = subprocess.run(["gc", "-ne"], input=dot, capture_output=True, encoding="utf-8")
    assert counted.stdout.split()[:2] == ["3", "2"]


def test_parquet_reads_back(repo, awkward):
    parquet = pytest.importorskip("pyarrow.parquet")
    assert awkward["fingerprint"] in repo.cave("project", "--out", "g.parquet").err
    table = parquet.read_table(repo.path / "g.parquet")
    assert table.schema.metadata[b"fingerprint"].decode() == awkward["fingerprint"]
    rows = [{k: v for k, v in row.items() if v is not None} for row in table.to_pylist()]
    assert [row for row in rows if "object" in row] == awkward["edges"]
    assert awkward["properties"][0] | {"number": 1500, "unit": "kg"} in rows


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--out", "g.txt"], 2),
        (["--json", "--format", "dot"], 2),
        (["--json", "--out", "knowledge.cave"], 1),
        (["--at", "soon"], 1),
        (["--as-of", "then"], 1),
    ],
)
def test_wrong_usage_writes_nothing(repo, causes, arguments, status):
    repo.cave("project", *arguments, status=status)
    assert repo.git("status", "--porcelain").out == ""
