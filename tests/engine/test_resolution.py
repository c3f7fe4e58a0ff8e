from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cave_git.engine.query import aliases
from cave_git.engine.query.answers import query
from cave_git.engine.resolution.resolver import Resolver
from cave_git.language.query import parse_query
from cave_git.language.sensitivity import Level
from tests.stores import holding
from tests.support import examples


def winners(store, **options):
    resolver = Resolver(store, **options)
    found = [
        match.row for match in query(store, parse_query("_ _"), resolve=True, **options).matches
    ]
    found += [m.row for m in query(store, parse_query("_ _ NOT"), resolve=True, **options).matches]
    found.sort()
    assert found == list(resolver.winners(store.rows()))
    return [str(row.claim) for row in found]


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("@src:cli @ 10%", "@src:agent/scout"),
        ("@src:action/deploy @ 10%", "@src:wiki"),
        ("@ 10%", "@src:rule/abc"),
        ("@src:cli @src:rule/abc @ 10%", "@src:agent/scout"),
        ("@src:cli#L2-L4 @ 10%", "@src:client"),
        ("@src:wiki @ 80%", "@src:scan @ 70%"),
        ("@src:rule/abc @ 1%", "@src:cli @ 0%"),
    ],
)
def test_class_then_confidence_beat_recency(winner, loser):
    with holding(f"db HAS port: 1 {winner}", f"db HAS port: 2 {loser}") as store:
        assert winners(store) == [f"db HAS port: 1 {winner}"]


def test_negations_compete_and_scopes_objects_and_literals_do_not():
    apart = ["db IS up @eu @src:a", "db IS upset @src:a", '"db" IS up @src:a', "db IS 3 @src:a"]
    with holding(*apart, "db IS up @src:a", "db IS NOT up @src:b") as store:
        assert winners(store) == [*apart, "db IS NOT up @src:b"]


def test_the_most_specific_declaration_applies_to_each_dimension():
    with holding(
        "source/lab HAS precedence: 5",
        "source/lab/café HAS reliability: 10%",
        "ore HAS grade: 1 @src:lab/caf%C3%A9/notes @ 70%",
        "ore HAS grade: 2 @src:lab/café @src:lab @ 90%",
        "ore HAS grade: 3 @src:lab @ 7%",
        "ore HAS grade: 4 @src:laboratory",
    ) as store:
        [ranked] = Resolver(store).contested()
    assert [(c.row.claim.value, c.precedence, c.effective) for c in ranked] == [
        ("2", 5, 0.09),
        ("3", 5, 0.07),
        ("1", 5, 0.07),
        ("4", 2, 1),
    ]


def test_a_source_cannot_promote_itself():
    with holding(
        "source/ingest HAS precedence: 1 @src:agent/review",
        "source/ingest HAS precedence: 9 @src:ingest",
        "source/agent HAS precedence: 0 @src:ingest",
    ) as store:
        assert Resolver(store).policy.precedence["ingest"].value == 1
        assert "source/ingest HAS precedence: 9 @src:ingest" not in winners(store)


@pytest.mark.parametrize(
    "undoing", ["source/cli HAS precedence: 0 @ 0%", "source/cli HAS NOT precedence: 0 @src:cli"]
)
def test_an_undone_declaration_falls_back(undoing):
    with holding("source/cli HAS precedence: 0", undoing) as store:
        assert Resolver(store).policy.precedence["cli"] == (4, None)


def test_a_narrowed_store_shows_no_loser_as_the_winner():
    with holding(
        "db HAS port: 1 @src:wiki",
        "db HAS port: 2 @src:scan",
        "source/wiki HAS precedence: 3 #sensitivity:restricted",
        "db HAS port: 3 @src:cli #sensitivity:confidential",
    ) as store:
        ids = [row.id for row in store.rows()]
        assert winners(store.narrowed(ceiling=Level.INTERNAL)) == []
        assert winners(store.narrowed(as_of=ids[1])) == ["db HAS port: 2 @src:scan"]
        assert winners(store.narrowed(as_of=ids[2]))[0] == "db HAS port: 1 @src:wiki"


def test_contests_can_be_asked_for_by_name_and_by_claim():
    facts = ["db IS up @eu", "db IS up @us", "api USES postgres", "postgres ALIAS pg"]
    with holding(*(f"{fact} @src:{source}" for fact in facts for source in "ab")) as store:

        def won(contests):
            return [str(ranked[0].row.claim).removesuffix(" @src:b") for ranked in contests]

        resolver = Resolver(store)
        first = next(store.rows()).claim
        assert won(resolver.contests_of([first])) == ["db IS up @eu"]
        assert won(resolver.contested(["pg"])) == ["postgres ALIAS pg"]
        assert won(Resolver(store, aliases=True).contested(["pg"])) == facts[2:]


claims = st.builds(
    "{} {} {} {} @ {}%".format,
    st.sampled_from(["a", "b", "ab", '"a"']),
    st.sampled_from(["USES a", "USES b", "USES NOT b", "HAS n: 1", "HAS n: 2", "IS 3", "ALIAS b"]),
    st.sampled_from(["", "@eu", "@x"]),
    st.sampled_from(["", "@src:cli", "@src:wiki", "@src:rule/r"]),
    st.sampled_from([0, 50, 100]),
)


@examples(40)
@given(st.lists(claims, min_size=10, max_size=40), st.booleans())
def test_it_equals_grouping_every_belief(lines, widen):
    with holding(*lines) as store:
        names = {name: min(group) for name, group in aliases.groups(store).items() if widen}
        facts = defaultdict(list)
        for row in store.rows(among="believed"):
            c = row.claim
            ends = (names.get(name, name) for name in (c.subject, c.object))
            facts[*ends, c.verb, c.attribute, c.scope].append(row)

        def standing(row):
            return {("src:cli",): 4, ("src:rule/r",): 1}.get(row.claim.sources, 2), row.claim.conf

        ranked = [sorted(rows, key=standing)[::-1] for rows in facts.values()]
        assert sorted(winners(store, aliases=widen)) == sorted(str(r[0].claim) for r in ranked)
        contested = Resolver(store, aliases=widen).contested()
        assert sorted([c.row for c in each] for each in contested) == sorted(
            rows for rows in ranked if len(rows) > 1
        )
