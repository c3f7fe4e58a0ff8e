"""Keeping only what is near one entity."""

import pytest

CHAIN = "a NEEDS b", "c NEEDS b", "c NEEDS d", "b USES x", "b HAS tier: 1", "d HAS tier: 2"


def test_a_projection_keeps_the_facts_within_the_depth(repo):
    repo.add(*CHAIN)
    graph = repo.cave("project", "--json", "--from", "b", "--depth", "1").json("project")
    assert graph["nodes"] == ["a", "b", "c", "x"]
    assert [fact["subject"] for fact in graph["properties"]] == ["b"]
    assert "nobody is not in the graph" in repo.cave("project", "--from", "nobody", status=1).err
    repo.cave("project", "--depth", "1", status=2)


def test_an_analysis_goes_out_along_its_own_verbs(repo):
    pytest.importorskip("igraph")
    repo.add(*CHAIN)
    near = "--json", "--depth", "2", "--from", "a"
    ranked = repo.cave("graph", "rank", "--verb", "NEEDS", *near).json("graph")
    assert {score["entity"] for score in ranked["results"]} == {"a", "b", "c"}
    assert (ranked["parameters"]["from"], ranked["parameters"]["depth"]) == ("a", 2)
    groups = repo.cave("graph", "cluster", *near).json("graph")["results"]
    assert {name for group in groups for name in group["entities"]} == {"a", "b", "c", "x"}
