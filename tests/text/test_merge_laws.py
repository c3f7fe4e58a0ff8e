from functools import reduce

from hypothesis import given
from hypothesis import strategies as st

from cave_git.text import blocks, reader, writer
from cave_git.text.graph import Graph
from cave_git.text.merge import Mode, merge
from tests.strategies import graphs, parts
from tests.support import annotate, examples

VERBS = ["OWNS", "HOLDS", "OWNED-BY", "KEEPS"]
RIVALS = [f"{a} {how} {b}" for a in VERBS for b in VERBS for how in ("REVERSE", "RENAMED-TO")]
USES = [f"api {verb} red" for verb in VERBS]


def text(graph):
    """As a branch that holds just this graph would have written it."""
    graph = Graph(dict(graph.rows), graph.edges)
    graph.respell(graph.vocabulary())
    return writer.write(graph)


@st.composite
def branches(draw, count, declarations=False):
    whole = draw(graphs(declarations=declarations))
    return [text(draw(parts(whole))) for _ in range(count)]


def union(a, b):
    result = merge(b"", a, b, Mode.UNION)
    assert not result.faults and not result.forks
    return result.text


@given(branches(2))
def test_a_union_holds_exactly_the_rows_and_edges_of_both(texts):
    a, b = (reader.read("", side).graph for side in texts)
    assert union(*texts) == writer.write(Graph(a.rows | b.rows, a.edges | b.edges))


@given(branches(2, declarations=True), st.sampled_from(Mode))
def test_union_is_commutative_in_bytes(texts, mode):
    ours, theirs = merge(b"", *texts, mode), merge(b"", *reversed(texts), mode)
    assert bool(ours.forks) == bool(theirs.forks)
    assert ours.forks or ours.text == theirs.text


@examples(80)
@given(st.lists(st.sampled_from(RIVALS), min_size=3, max_size=5), st.data())
def test_no_order_of_merging_rival_declarations_forks_a_row(lines, data):
    """Each branch wrote one line, and in the end holds some of the others'."""
    written = [annotate(f"{n} {line}").encode() for n, line in enumerate([*lines, *USES])]
    some = st.lists(st.sampled_from(written), min_size=1, max_size=4)
    ours, theirs = (reduce(union, data.draw(some) + written[-len(USES) :]) for _ in range(2))
    merged = union(ours, theirs)
    assert merged == union(theirs, ours)
    for side in (ours, theirs, *written[-len(USES) :]):
        union(merged, side)


@given(branches(3))
def test_union_is_associative_in_bytes(texts):
    a, b, c = texts
    assert union(union(a, b), c) == union(a, union(b, c))


@given(branches(2))
def test_union_is_idempotent_in_bytes(texts):
    a, b = texts
    assert union(a, a) == a
    assert union(union(a, b), b) == union(a, b)


@examples(100)
@given(branches(3, declarations=True), st.sampled_from(Mode))
def test_parsing_only_what_differs_changes_nothing(texts, mode):
    assert merge(*texts, mode) == merge(*texts, mode, shortcut=False)


@given(branches(2))
def test_comparing_sorts_every_block_into_its_side(texts):
    old, new = ({b for _, b in writer.blocks(reader.read("", side).graph)} for side in texts)
    for part, expected in zip(
        blocks.compare(*texts), (old & new, old - new, new - old), strict=True
    ):
        assert len(part) == sum(map(len, expected))
        assert all(block in part for block in expected)


def test_a_rename_and_a_reversal_to_one_name_fork_no_row():
    renamed = annotate("1 OWNS RENAMED-TO HOLDS\n3 api OWNS red").encode()
    reversed_ = annotate("2 OWNS REVERSE HOLDS\n3 red OWNS api").encode()
    assert union(renamed, reversed_) == union(reversed_, renamed)
