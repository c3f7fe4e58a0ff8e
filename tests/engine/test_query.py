import pytest

from cave_git.engine.query import valid_time
from cave_git.engine.query.answers import query
from cave_git.errors import CaveError
from cave_git.language.query import parse_query
from cave_git.language.sensitivity import Level
from tests.stores import holding


def ask(store, text, **options):
    page = query(store, parse_query(text), **options)
    return [" ".join(m.bindings.values()) or [str(r.claim) for r in m.rows] for m in page.matches]


def test_patterns_join_and_constraints_compare():
    with holding(
        *("api NEEDS db", "api NEEDS cache", "api NEEDS queue", "db HAS size: 1.5K GB"),
        *("cache HAS size: 20 GB", "queue HAS size: 9000 MB", "disk HAS size: 1500 GB"),
    ) as store:
        assert ask(store, "?x NEEDED-BY api, ?x HAS size: ?s, ?s > 100 GB") == ["db 1.5K GB"]
        assert ask(store, "db HAS size: ?s, ?x HAS size: ?s, ?x != db") == ["1.5K GB disk"]
        assert ask(store, "cache HAS size: ?s, ?x HAS size: ?t, ?t <= ?s") == ["20 GB cache 20 GB"]
        assert ask(store, "api NEEDS ?x, ?x > cache") == []


def test_a_filter_applies_to_the_line_above():
    with holding("a NEEDS b @ 40%", "a NEEDS c", "b HAS n: 1", "c HAS n: 2 @ 40%") as store:
        assert ask(store, "a NEEDS ?x\nWHERE conf > 50%\n?x HAS n: ?n") == ["c 2"]
        assert ask(store, "a NEEDS ?x\n?x HAS n: ?n\nWHERE conf > 50%") == ["b 1"]
        assert ask(store, "a NEEDS ?x, ?x HAS n: ?n\nWHERE conf > 50%") == []


def test_a_bound_date_matches_a_metric():
    with holding(
        "audit HAS due: 2031-05", "sowing PRECEDES 2031-05", "x PRECEDES 2032-01"
    ) as store:
        assert ask(store, "audit HAS due: ?d, ?x PRECEDES ?d") == ["2031-05 sowing"]
        assert ask(store, "?x PRECEDES ?d") == []


def test_aliases_widen_entities_but_not_values():
    with holding("red ALIAS crimson", "red IS team", "api HAS owner: crimson") as store:
        assert ask(store, "?s HAS owner: ?t, ?t IS team", aliases=True) == ["api crimson"]
        assert ask(store, "?s HAS owner: red", aliases=True) == []


def test_every_pattern_of_a_join_sees_only_the_winners():
    with holding(
        "a IS up @src:scan", "a IS NOT up @src:cli", "b IS up", "x USES a", "x USES b"
    ) as s:
        assert ask(s, "x USES ?y, ?y IS up") == ["a", "b"]
        assert ask(s, "x USES ?y, ?y IS up", resolve=True) == ["b"]


def test_a_hidden_hop_breaks_the_path():
    with holding("a NEEDS b", "b NEEDS c #sensitivity:restricted", "c NEEDS d") as store:
        assert ask(store, "a NEEDS+ ?x") == ["b", "c", "d"]
        assert ask(store.narrowed(ceiling=Level.INTERNAL), "a NEEDS+ ?x") == ["b"]


def test_long_and_dense_graphs_cost_names_not_paths():
    ring = [f"n{i} NEEDS n{(i + 1) % 3000}" for i in range(3000)]
    clique = [f"k{i} USES k{j}" for i in range(25) for j in range(25) if i != j]
    with holding(*ring, "tail NEEDS n0", *clique) as store:
        assert len(ask(store, "tail NEEDS+ ?x")) == len(ask(store, "?x NEEDS+ ?x")) == 3000
        assert ask(store, "?x NEEDS+ ?y", limit=2) == ["n0 n0", "n0 n1"]
        assert len(ask(store, "?x USES+ ?y")) == 25 * 25


@pytest.mark.parametrize(
    "text",
    ["a HAS n: ?n", "?x USES b", "?x ?v b", "a NEEDS+ ?x", "?x NEEDS+ b", "?x IS t, a USES ?x"],
)
def test_a_bound_term_is_looked_up_not_scanned_for(text):
    def steps(count):
        filler = (f"s{i} {rest}" for i in range(count) for rest in ("HAS n: 1", "USES o", "IS t"))
        with holding(
            "a USES b", "a NEEDS b", "b IS t", "a HAS n: 2", "s1 NEEDS o", *filler
        ) as store:
            ticks = []
            store.connection.set_progress_handler(lambda: ticks.append(1), 10)
            assert ask(store, text)
            return len(ticks)

    assert steps(300) < 1.2 * steps(10)


@pytest.mark.parametrize(
    ("context", "inside", "outside"),
    [
        ("2031-Q2", "2031-06-30T23:59:59Z", "2031-07"),
        ("time:2030..2031", "2031-12-31", "2032"),
        ("..2029", "1900", "2030"),
        ("2030..", "9999", "2029-12-31"),
        ("2031-03-01..04", "2031-03-04", "2031-03-05"),
        ("2031-03-01..04-02", "2031-04-02", "2031-04-03"),
    ],
)
def test_time_contexts(context, inside, outside):
    assert valid_time.holds((context, "prod"), valid_time.instant(inside))
    assert not valid_time.holds((context, "prod"), valid_time.instant(outside))


@pytest.mark.parametrize("context", ["..", "2031..2030", "2031-02-30", "2031..x", "2031-03..1-2"])
def test_other_contexts_are_timeless(context):
    assert valid_time.holds((context,), 0)


@pytest.mark.parametrize(
    ("value", "at", "text"),
    [
        ("2M -> 6M t/yr", "2031-07", "3.495M t/yr"),
        ("500 -> 2K", "2030", "500"),
        ("8ms -> 95ms", "2034-Q4", "95ms"),
        ("~10 -> -10 kg", "2034", "-10 kg"),
        ("1.0625 -> 1.0625", "2031", "1.063"),
        ("120000 -> 120000", "2031", "120000"),
    ],
)
def test_a_trajectory_is_read_at_an_instant(value, at, text):
    with holding(f"mine HAS output: {value} @2030..2034") as store:
        assert ask(store, "mine HAS output: ?o", at=at) == [text]


def test_a_trajectory_needs_exactly_one_closed_range():
    with holding("a HAS n: 0 -> 8 @2030..", "b HAS n: 0 -> 8 @2030..2032 @2031..2033") as store:
        assert ask(store, "_ HAS n: ?n", at="2031") == ["0 -> 8", "0 -> 8"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a NEEDS+ ?x", {"at": "2031"}),
        ("a NEEDS ?x", {"at": "soon"}),
        ("a NEEDS ?x", {"as_of": "HEAD"}),
        ("a NEEDS ?x", {"history": True, "resolve": True}),
        ("a NEEDS ?x", {"cursor": "3"}),
        ("a PART-OF n: ?x", {}),
    ],
)
def test_what_cannot_be_answered_is_refused_with_a_hint(text, options):
    with holding("a NEEDS b") as store, pytest.raises(CaveError) as raised:
        ask(store, text, **options)
    assert raised.value.hint
