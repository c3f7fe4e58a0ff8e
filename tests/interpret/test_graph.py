import json

import pytest

from cave_git import CaveError, KnowledgeBase, extras
from tests.interpret.reading import projected

pytest.importorskip("igraph")

COMMANDS = [
    ["walk", "web"],
    ["paths", "web"],
    ["paths", "web", "db"],
    ["rank"],
    ["cluster"],
    ["similar", "web"],
    ["analyze"],
]
every_command = pytest.mark.parametrize("command", COMMANDS, ids=" ".join)


@pytest.fixture
def services(repo):
    repo.record(
        "web USES api",
        "web USES db @ 50%",
        "api USES db @ 90%",
        "api NEEDS auth",
        "auth NEEDS api @ 80%",
        "lonely HAS size: 1",
    )
    return repo


def graph(repo, *arguments):
    return repo.cave("graph", *arguments, "--json").json("graph")


def entities(repo, *arguments):
    return [result["entity"] for result in graph(repo, *arguments)["results"]]


@every_command
def test_a_result_names_its_projection_and_is_not_written(services, command):
    text, projection = services.text, projected(services)
    result = graph(services, *command)
    assert result["results"] and not result["more"]
    assert [result[key] == projection[key] for key in ("policy", "fingerprint")] == [True, True]
    assert projection["fingerprint"] in services.cave("graph", *command).err
    assert services.text == text


@every_command
def test_a_graph_without_links_gives_nothing(repo, command):
    repo.add("web EXISTS", "db EXISTS")
    assert graph(repo, *command)["results"] == []
    assert repo.cave("graph", *command).out == ""


def test_the_choice_of_links(services):
    assert entities(services, "walk", "web") == ["api", "db", "auth"]
    assert entities(services, "walk", "web", "--verb", "USES") == ["api", "db"]
    assert entities(services, "walk", "web", "--depth", "1", "--min-conf", "90%") == ["api"]
    assert entities(services, "walk", "web", "--min-conf", "0.9") == ["api", "auth", "db"]
    assert entities(services, "walk", "db", "--verb", "USED-BY") == ["api", "web"]
    assert entities(services, "walk", "db", "--direction", "in") == ["api", "web", "auth"]


def test_analysis_sees_only_the_projection(services):
    def best():
        return graph(services, "paths", "web", "db")["results"][0]["entities"]

    services.add("web USES db @src:secret #sensitivity:restricted")
    assert best() == ["web", "api", "db"]
    services.cave("judge", "api USES db", "--status", "rejected")
    assert best() == ["web", "db"]


def test_a_star_through_the_api(services):
    base, asked = KnowledgeBase.repository(services.path), []

    def estimate(entity):
        asked.append(entity)
        return 1 if entity == "db" else 0.9

    path = base.path("web", "db", estimate=estimate)
    assert [step.line for step in path] == ["web USES api @src:cli", "api USES db @src:cli @ 90%"]
    assert "api" in asked
    assert base.path("web", "db") == path
    assert base.path("db", "web", direction="in") == path[::-1]
    assert base.path("db", "web", estimate=estimate) is None
    for wrong in ({"statusless": "maybe"}, {"direction": "up"}):
        with pytest.raises(CaveError, match=next(iter(wrong.values()))):
            base.path("web", "db", **wrong)


def test_a_short_result_says_so(services):
    assert graph(services, "rank", "--limit", "2")["more"]
    assert not graph(services, "rank", "--limit", "4")["more"]
    assert "stopped after 2 results" in services.cave("graph", "rank", "--limit", "2").err
    assert graph(services, "analyze", "--max-cycles", "0")["moreCycles"]


def test_a_run_is_recorded_once(services):
    before = services.claims()
    assert graph(services, "rank", "--record", "--dry-run")["run"]["new"]
    assert services.claims() == before
    first = graph(services, "rank", "--record")
    again = graph(services, "rank", "--record", "--limit", "1", "--rev", "HEAD")
    assert again["run"] == first["run"] | {"new": False}
    assert services.claims()[len(before) :] == [
        "run/5df9c384a0e8bb80 HAS graph-run: `"
        f'{{"algorithm":"rank","fingerprint":"{first["fingerprint"]}",'
        '"parameters":{"damping":0.85,"direction":"out","minConfidence":0.0,"verbs":[]},'
        '"policy":{"asOf":null,"at":null,"branches":"reject","maxSensitivity":"internal",'
        '"statusless":"include","unselected":"reject"}}` @src:cli'
    ]
    assert graph(services, "rank", "--record", "--damping", "0.5")["run"]["new"]


def test_a_run_holds_any_name(repo):
    repo.add('`a "b"` USES c')
    repo.cave("graph", "walk", '`a "b"`', "--record")
    repo.cave("fmt", "--check")
    assert json.loads(repo.claims()[-1].split("`")[1])["parameters"]["start"] == '`a "b"`'


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["rank", "--max-size", "10"], 1, "has 6 claims and 5 entities"),
        (["walk", "lonley"], 1, "did you mean lonely?"),
        (["paths", "web", "nowhere"], 1, "nowhere is not in the graph"),
        (["paths", "web", ""], 1, "is not in the graph"),
        (["rank", "--verb", "uses"], 1, "did you mean USES?"),
        (["rank", "--min-conf", "70"], 2, "70% or 0.7"),
        (["rank", "--damping", "nan"], 2, "nan"),
        (["cluster", "--resolution", "inf"], 2, "inf"),
    ],
)
def test_refusals(services, arguments, status, message):
    assert message in services.cave("graph", *arguments, status=status).err


def test_the_limit_counts_only_what_is_believed_and_visible(services):
    services.add("x USES y #sensitivity:restricted", "z USES web @ 0%")
    services.cave("graph", "rank", "--max-size", "11")


def test_a_missing_extra_gets_the_install_command(services, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    for command in (["graph", "rank"], ["project", "--out", "g.parquet"]):
        assert 'pip install ".[graph]"' in services.cave(*command, status=1).err
    services.cave("project", "--out", "g.graphml")


def test_the_bytes_do_not_depend_on_the_hash_seed(repo):
    repo.add(*(f"n{n} USES n{(n * step + 1) % 40}" for n in range(40) for step in (3, 7)))
    one, other = (
        repo.spawn("graph", "cluster", "--json", env={"PYTHONHASHSEED": seed}).out for seed in "12"
    )
    assert one == other


def test_a_walk_that_its_depth_cuts_short_says_so(repo):
    repo.add("a USES b", "b USES c", "c USES d")
    assert "stopped at depth 2" in repo.cave("graph", "walk", "a").err
    assert repo.cave("graph", "walk", "a", "--json").json("graph")["moreDepth"]
    assert "stopped" not in repo.cave("graph", "walk", "a", "--depth", "3").err
