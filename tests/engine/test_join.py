"""The join, its planner and its SQL, against nested loops over every row."""

from hypothesis import given
from hypothesis import strategies as st

from cave_git.engine.query import aliases, join
from cave_git.engine.query.answers import query
from cave_git.engine.query.facts import Names
from cave_git.engine.query.matching import Matcher, fits
from cave_git.engine.reachability import components
from cave_git.language.query import parse_query
from tests.stores import holding
from tests.support import examples

NAMES = st.sampled_from("abcd")
VERBS = st.sampled_from(["NEEDS", "USES"])
SLOTS = st.sampled_from(["?x", "?y", "?z", "?x", "?y", "_", "a", "b"])
CLAIMS = st.lists(
    st.tuples(
        NAMES,
        st.sampled_from(["NEEDS", "NEEDS", "USES", "USES", "ALIAS"]),
        NAMES,
        st.sampled_from(["", "", "@src:other", "@ 0%"]),
    ).map(" ".join),
    min_size=4,
    max_size=14,
)
PATTERNS = st.lists(st.tuples(SLOTS, VERBS, st.booleans(), SLOTS), min_size=1, max_size=3)


def nested_loops(store, patterns, groups):
    def same(one, other):
        return one == other or other in groups.get(one, ())

    def paths(hops):
        found = set(hops)
        while more := {(a, d) for a, b in found for c, d in hops if same(b, c)} - found:
            found |= more
        return sorted(found)

    solutions = [({}, [])]
    for subject, verb, transitive, target in patterns:
        rows = [row for row in store.rows(among="asserted") if row.claim.verb == verb]
        facts = [([row.id], row.claim.subject, row.claim.object) for row in rows]
        if transitive:
            facts = [([], *path) for path in paths({fact[1:] for fact in facts})]
        extended = []
        for bindings, ids in solutions:
            for id, *texts in facts:
                bound = dict(bindings)
                if all(
                    slot == "_"
                    or same(bound.setdefault(slot[1], text) if slot[0] == "?" else slot, text)
                    for slot, text in zip((subject, target), texts, strict=True)
                ):
                    extended.append((bound, list(dict.fromkeys(ids + id))))
        solutions = extended
    return solutions


@examples(150)
@given(CLAIMS, PATTERNS, st.booleans())
def test_any_plan_gives_the_answer_of_nested_loops(claims, patterns, aliased):
    text = ", ".join(f"{s} {verb}{'+' * plus} {t}" for s, verb, plus, t in patterns)
    with holding(*claims) as store:
        expected = nested_loops(store, patterns, aliases.groups(store) if aliased else {})
        page = query(store, parse_query(text), aliases=aliased)
    found = [(match.bindings, [row.id for row in match.rows]) for match in page.matches]
    if aliased and any(plus for _, _, plus, _ in patterns):  # where equal bindings collapse
        assert all(match in found for match in expected)
        assert all(match in expected for match in found)
    else:
        assert found == expected


def test_batches_do_not_change_the_answer(monkeypatch):
    parsed = parse_query("?a NEEDS ?b, ?b NEEDS ?c, ?c NEEDS+ ?d")
    with holding(*(f"n{i} NEEDS n{i * 3 % 7}" for i in range(7)), "n1 NEEDS n0") as store:
        whole = query(store, parsed).matches
        monkeypatch.setattr(join, "_BATCH", 2)
        assert query(store, parsed).matches == whole != []


def test_a_claim_fits_in_memory_exactly_when_its_row_does_in_sql():
    claims = [
        *("a USES b", "c USES d @p #t", "a USES NOT b", "a IS 5", "b ALIAS d", "a EXISTS"),
        *("a HAS n: 1K kg", "a HAS n: 5 @p", "c HAS n: b #t:v", 'a USES "b"'),
    ]
    texts = [
        f"{subject} {rest}"
        for subject in ("a", "?x")
        for rest in (
            *("USES b", "USES ?y @p", "USES NOT _", "_ _ #t", "_ 5", "HAS #t:v", "?v", "IS ?y"),
            *("HAS n: 1000 kg", "HAS n: d", "HAS n: ?n", 'USES "b"'),
        )
    ]
    with holding(*claims) as store:
        for names in (Names(), Names.of(store, aliased=True)):
            for text in texts:
                (written,) = parse_query(text).premises
                for pattern in (written, written._replace(metrics=True)):
                    found = [fact[0] for fact in Matcher(store, names)(pattern, {})]
                    assert found == [r.id for r in store.rows() if fits(pattern, r.claim, names)]


def test_components_come_before_those_they_lead_to():
    graph = {4: [5], 2: [3, 4], 1: [2], 3: [2], 5: [4, 6]}
    assert list(map(sorted, components(graph))) == [[1], [2, 3], [4, 5], [6]]
