"""Hypothesis strategies for claims and graphs, with the awkward corners of the language in them."""

from hypothesis import strategies as st

from cave_git.language.claim import Claim, sorted_contexts, sorted_tags
from cave_git.language.line import reads_back
from cave_git.text.graph import Edge, Graph, Row
from tests.support import uid

TERMS = ["api", "db", "team/red", "café", "DNS", "NOT", "WHEN", "USES", '"a; b"', "`f(x)`", '5"']
VALUES = ["red", "5", "~1.5K kg", "2031-05", "1 -> 2", '""', "two words", "a:b"]
VERBS = ["USES", "IS", "HAS", "OWNS", "OWNED-BY", "KEEPS", "NOT"]
COMMENTS = ["why", "  indented", "one\n\ntwo", ';@ "odd', f";@ {uid(1)}", "\x1b[31m"]
PAYLOAD = '{"provenance": {"actors": ["cli"], "sources": [], "runs": [], "domains": []}}'
DECLARATIONS = [
    Claim("OWNS", "REVERSE", object="OWNED-BY"),
    Claim("OWNS", "RENAMED-TO", object="KEEPS"),
    Claim("OWNS", "IS", object="verb"),
]


def _maybe(values):
    return st.none() | st.sampled_from(values)


@st.composite
def _claims(draw):
    subject, verb = draw(st.sampled_from(TERMS)), draw(st.sampled_from(VERBS))
    payload = draw(
        st.fixed_dictionaries({"object": st.sampled_from(TERMS)})
        | st.fixed_dictionaries({"attribute": st.just("size"), "value": st.sampled_from(VALUES)})
        | st.sampled_from([{"value": "12ms"}, {"verb": "EXISTS"}])
    )
    claim = Claim(subject, verb, draw(st.booleans()))._replace(**payload)
    if draw(st.booleans()):
        return claim
    contexts = st.sampled_from(["src:cli", "src:a.md#L1", "prod", "😀", "～"])
    tags = st.sampled_from([("x", None), ("x", ""), ("sensitivity", "restricted")])
    return claim._replace(
        delta=draw(_maybe(["2 kg"])),
        sigma=draw(st.sampled_from([2.0, 1.96])),
        contexts=sorted_contexts(draw(st.lists(contexts, max_size=2))),
        tags=sorted_tags(draw(st.lists(tags, max_size=2))),
        conf=abs(draw(st.floats(0, 1))),
        important=draw(st.booleans()),
        comment=draw(_maybe(COMMENTS)),
    )


claims = _claims().filter(reads_back)
roles = st.sampled_from(["WHEN", "VIA", "BECAUSE", "QUALIFIES"])


@st.composite
def graphs(draw, max_rows=10, declarations=False):
    """Any rows with any edges: cycles, citations and rows with several older parents included."""
    numbers = draw(st.lists(st.integers(1, 60), unique=True, max_size=max_rows))
    contents = claims | st.sampled_from(DECLARATIONS) if declarations else claims
    rows = {uid(n): Row(uid(n), draw(contents), PAYLOAD if n % 9 == 0 else None) for n in numbers}
    ids = st.sampled_from(sorted(rows) or [""])
    edges = draw(st.sets(st.builds(Edge, ids, roles, ids), max_size=len(rows)))
    return Graph(rows, {edge for edge in edges if edge.parent != edge.child})


@st.composite
def parts(draw, graph):
    """A part of a graph, as one branch might hold it. Mostly whole blocks, sometimes not."""
    ids = [id for id in sorted(graph.rows) if draw(st.booleans())]
    if draw(st.integers(0, 3)):
        return graph.reachable(ids)
    edges = (e for e in sorted(graph.edges) if e.parent in ids and e.child in ids)
    return Graph({id: graph.rows[id] for id in ids}, {e for e in edges if draw(st.booleans())})
