"""Each algorithm against networkx, on seeded graphs."""

import math
import random

import pytest

from cave_git.errors import CaveError
from cave_git.interpret import structure, traversal
from cave_git.interpret.network import Network
from cave_git.interpret.policy import Policy
from cave_git.interpret.projection import Fact, Projection
from cave_git.language.vocabulary import Vocabulary

nx = pytest.importorskip("networkx")
pytest.importorskip("igraph")

seeds = pytest.mark.parametrize("seed", range(12))
directions = pytest.mark.parametrize("direction", ["out", "in", "both"])


def network(edges, **options):
    facts = sorted(Fact(a, "USES", b, "", "", (), c, str(n)) for n, (a, b, c) in enumerate(edges))
    return Network(Projection(Policy(), facts, [], "", Vocabulary()), **options)


def seeded(seed, direction="out", confidences=None):
    """A graph with parallel claims and loops, as a network and as its oracle."""
    rng = random.Random(seed)
    names = [f"n{n}" for n in range(30)]
    edges = [
        (*rng.choices(names, k=2), rng.choice(confidences or [rng.uniform(0.05, 1)]))
        for _ in range(rng.randrange(30, 120))
    ]
    oracle = nx.Graph() if direction == "both" else nx.DiGraph()
    for a, b, confidence in sorted(edges, key=lambda edge: edge[2]):
        ends = (b, a) if direction == "in" else (a, b)
        oracle.add_edge(*ends, weight=confidence, cost=-math.log(confidence))
    oracle.graph["looped"] = set(nx.nodes_with_selfloops(oracle))
    oracle.remove_edges_from(list(nx.selfloop_edges(oracle)))
    return network(edges, direction=direction), oracle, max(oracle, key=lambda n: len(oracle[n]))


@seeds
@directions
def test_walk(seed, direction):
    ours, oracle, start = seeded(seed, direction)
    depths = nx.single_source_shortest_path_length(oracle, start, cutoff=3)
    found = traversal.walk(ours, start, 3)
    assert [(r.depth, r.entity) for r in found] == sorted((d, n) for n, d in depths.items())[1:]
    for entity, depth, via in found:
        [parent] = {via.subject, via.object} - {entity}
        assert depths[parent] == depth - 1


@seeds
@directions
def test_dijkstra_and_a_star(seed, direction):
    ours, oracle, start = seeded(seed, direction)
    costs, paths = nx.single_source_dijkstra(oracle, start, weight="cost")
    found = list(traversal.dijkstra(ours, start))
    assert [path.entities for path in found] == [paths[n] for n in sorted(costs, key=costs.get)][1:]
    for path in found[::4]:
        goal = path.entities[-1]
        assert path.confidence == pytest.approx(math.exp(-costs[goal]))
        assert list(traversal.dijkstra(ours, start, goal)) == [path]
        left = nx.shortest_path_length(oracle, target=goal, weight="cost")
        exact = {name: math.exp(-left.get(name, math.inf)) for name in oracle}
        assert traversal.a_star(ours, start, goal, exact.get) == path
        assert traversal.a_star(ours, start, goal, lambda name: 1) == path
    for goal in oracle.nodes - costs.keys():
        assert list(traversal.dijkstra(ours, start, goal)) == []
        assert traversal.a_star(ours, start, goal, lambda name: 1) is None


@seeds
def test_among_certain_claims_the_shortest_path_wins_and_then_the_first_names(seed):
    ours, oracle, start = seeded(seed, confidences=[1.0])
    found = list(traversal.dijkstra(ours, start))
    assert len(found) == len(nx.descendants(oracle, start))
    for path in found:
        equals = nx.all_shortest_paths(oracle, start, path.entities[-1])
        assert path.entities == min(equals, key=lambda entities: entities[::-1])


def test_one_link_beats_two_that_are_as_confident():
    [path] = traversal.dijkstra(
        network([("a", "b", 0.5), ("b", "z", 0.5), ("a", "z", 0.25)]), "a", "z"
    )
    assert path.entities == ["a", "z"]


def test_an_estimate_must_be_a_confidence():
    with pytest.raises(CaveError, match="estimate"):
        traversal.a_star(network([("a", "b", 1.0)]), "a", "b", lambda name: 7)


@seeds
@directions
def test_rank(seed, direction):
    ours, oracle, _ = seeded(seed, direction)
    expected = nx.pagerank(oracle, alpha=0.8, tol=1e-13, max_iter=1000)
    assert dict(structure.rank(ours, 0.8)) == pytest.approx(expected, abs=1e-8)


def test_equal_ranks_are_in_name_order():
    ring = [(f"n{n:03}", f"n{(n * 7 + 1) % 200:03}", 0.9) for n in range(200)]
    assert [each.entity for each in structure.rank(network(ring), 0.85)] == [a for a, *_ in ring]


@seeds
def test_cluster_finds_planted_groups(seed):
    planted = nx.relabel_nodes(nx.planted_partition_graph(5, 12, 0.9, 0.02, seed=seed), str)
    ours = network([(a, b, 1.0) for a, b in planted.edges], direction="both")
    expected = nx.community.louvain_communities(planted, seed=seed)
    assert structure.cluster(ours, 1, 0).clusters == sorted(map(sorted, expected))


@seeds
def test_cluster_is_repeatable_and_about_as_good_where_there_is_no_one_answer(seed):
    ours, oracle, _ = seeded(seed, "both")
    found = structure.cluster(ours, 1.2, 0)
    assert found == structure.cluster(ours, 1.2, 0)
    theirs = nx.community.louvain_communities(oracle, resolution=1.2, seed=0)
    mine, best = (nx.community.modularity(oracle, c, resolution=1.2) for c in (found[0], theirs))
    assert found.modularity == pytest.approx(mine)
    assert mine > best - 0.05


@seeds
def test_similar(seed):
    ours, oracle, entity = seeded(seed, "both")
    pairs = nx.jaccard_coefficient(oracle, [(entity, n) for n in oracle if n != entity])
    expected = sorted((-round(score, 9), other) for _, other, score in pairs if score)
    assert [(-each.score, each.entity) for each in structure.similar(ours, entity)] == expected


@seeds
def test_analyze(seed):
    ours, oracle, _ = seeded(seed)
    looped = oracle.graph["looped"]
    found = structure.analyze(ours, None, 100)
    tangled = [c for c in nx.strongly_connected_components(oracle) if len(c) > 1 or c & looped]
    assert sorted(found.components) == sorted(map(sorted, tangled))
    assert set().union(*found.cycles) == set().union(*tangled)
    for cycle in found.cycles:
        if len(cycle) == 1:
            assert cycle[0] in looped
        else:
            back = nx.single_source_shortest_path_length(oracle, cycle[0])
            assert nx.is_simple_path(oracle, cycle) and oracle.has_edge(cycle[-1], cycle[0])
            assert len(cycle) == 1 + min(back[n] for n in oracle.pred[cycle[0]] if n in back)
    undirected = oracle.to_undirected()
    assert found.k == max(nx.core_number(undirected).values())
    assert found.core == sorted(nx.k_core(undirected))
    assert structure.analyze(ours, 2, 0).core == sorted(nx.k_core(undirected, 2))
