import random
from itertools import combinations, product

import pytest
from rapidfuzz.distance import Levenshtein

from cave_git.engine.discovery import agent_filter, blocking
from cave_git.engine.discovery.names import Name, likeness
from cave_git.engine.discovery.suggestions import suggest, write
from cave_git.language.sensitivity import Level
from tests.stores import holding


def suggested(*claims, **options):
    with holding(*claims) as store:
        return [str(suggestion.claim) for suggestion in suggest(store, **options)]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Pay-Gate", "pay_gate", ("equal", 1)),
        ("CAFÉ-a", "cafe\u0301.a", ("equal", 1)),
        ("pay-gate", "gate/pay", ("reordered", 0.9)),
        ("pay", "old-pay", ("segments", 0.7)),
        ("db", "old-db", None),
        ("mongo", "mongodb", ("prefix", 5 / 7)),
        ("pay", "pays", None),
        ("kubernetes", "cubernetis", ("spelling", 0.8)),
        ("data-warehose", "datawarehouse", ("spelling", 12 / 13)),
        ("team/paymnts-2", "team/payments-2", ("spelling", 12 / 13)),
        ("kafka", "kafk", ("prefix", 0.8)),
        ("mail", "mall", None),
        ("node-1", "node-12", None),
        ("worker-v1", "worker-v2", None),
        ("worker-17", "workr-18", None),
        ("north-tower", "south-tower", None),
        ("C++", "C#", None),
    ],
)
def test_likeness(one, other, expected):
    for pair in ((one, other), (other, one)):
        signal = likeness(*map(Name.of, pair))
        assert (signal and signal[:2]) == pytest.approx(expected)


def misspelt(rng, word, letters="abcdefghijklmnopqrstuvwxyz"):
    at = rng.randrange(len(word))
    return word[:at] + rng.choice(["", *letters]) + word[at + rng.randrange(2) :]


def alike(pairs):
    return {frozenset(pair) for pair in pairs if pair[0] != pair[1] and likeness(*pair)}


@pytest.mark.parametrize("seed", range(3))
def test_blocking_finds_what_comparing_every_pair_does(seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("aeinorst", k=rng.randint(2, 9))) for _ in range(40)]
    texts = set()
    while len(texts) < 400:
        scope = rng.choice(["", "service/", "service/", "platform/"])
        text = (
            scope + "-".join(rng.sample(words, rng.randint(1, 3))) + rng.choice(["", "", "", "2"])
        )
        texts |= {text, misspelt(rng, text), misspelt(rng, misspelt(rng, text))}
    names = list(map(Name.of, sorted(texts)))
    expected = alike(combinations(names, 2))
    assert len(expected) > 300
    assert alike(blocking.candidates(names)) == expected


def test_the_pigeonhole_index_misses_no_similar_text():
    rng = random.Random(0)
    texts = {"".join(rng.choices("abc", k=rng.randint(1, 20))) for _ in range(150)}
    for _ in range(2):
        texts |= {misspelt(rng, text, "abc") or "a" for text in sorted(texts)}
    assert set(blocking._close(texts, texts)) == {
        (one, other)
        for one, other in product(texts, repeat=2)
        if len(one) >= len(other) and 4 * Levenshtein.distance(one, other) <= len(one)
    }


def test_a_much_used_scope_neither_pairs_its_names_nor_hides_a_misspelling():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(300)]
    texts = [f"packages/{scope}/{word}" for scope in ("analytics", "anlytics") for word in words]
    texts += [f"svc/s{n}" for n in range(2000)]
    names = list(map(Name.of, texts))
    pairs = list(blocking.candidates(names))
    assert alike(pairs) >= set(map(frozenset, zip(names[:300], names[300:600], strict=True)))
    assert len(pairs) < 2 * len(names)


def test_neighbours_add_to_a_score_and_never_make_one():
    shared = ["{} USES queue", "ops NEEDS {}", "{} USES cache", "{} USES NOT disk"]
    claims = [claim.format(name) for claim in shared for name in ("pay", "old-pay", "mail")]
    assert suggested(*claims) == [
        "old-pay ALIAS pay #suggested @ 45%"
        " ; segments of pay within old-pay; both USES cache; both USES queue"
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (['"ab-77"', "ab-77"], ['y ALIAS x #suggested @ 40% ; only these have tag: "ab-77"']),
        (["ab-77"] * 3, []),
        (["ab7"] * 2, []),
        (["1200 kg"] * 2, []),
        (["2031-04-09"] * 2, []),
        (["ab-77", "ab-77 @ 0%"], []),
    ],
)
def test_only_rare_text_identifies(values, expected):
    assert suggested(*map("{} HAS tag: {}".format, "xyz", values)) == expected


@pytest.mark.parametrize(
    "decision",
    [
        "pay ALIAS Pay",
        "Pay ALIAS NOT pay",
        "Pay ALIAS pay @ 0%",
        "pay ALIAS NOT Pay #sensitivity:restricted",
        "pay ALIAS x\nx ALIAS Pay",
        "pay NEEDS Pay",
        "pay HAS ingest-digest: abc",
        "pay EXISTS @ 0%",
    ],
)
def test_a_decided_or_related_pair_is_left_alone(decision):
    assert len(suggested("pay EXISTS", "Pay EXISTS")) == 1
    assert suggested("pay EXISTS", "Pay EXISTS", decision, ceiling=Level.INTERNAL) == []


def test_scopes_literals_verbs_and_system_names_are_no_candidates():
    names = ["auth", "auth/ui", '"auth"', "rule/auth", "source/auth", "automation/auth"]
    assert suggested(*(f"{name} EXISTS" for name in names), "service EXPECTS AUTH") == []


def test_a_name_that_cannot_be_an_object_becomes_the_subject():
    assert suggested(
        "2FA EXISTS", "2FA IS slow", "login USES two", "fa-2 EXISTS", "_2fa EXISTS"
    ) == ["2FA ALIAS _2fa #suggested @ 50% ; names equal ignoring case and separators"]


def test_a_suggestion_is_as_sensitive_as_its_evidence():
    claims = ("x HAS key: ab-77 #sensitivity:confidential", "y HAS key: ab-77")
    assert suggested(*claims, ceiling=Level.INTERNAL) == []
    assert "#sensitivity:confidential #suggested" in suggested(*claims)[0]


def test_what_was_decided_meanwhile_is_not_written():
    with holding("pay EXISTS", "Pay EXISTS") as store:
        found = suggest(store)
        assert (len(write(store, found)), write(store, found)) == (1, [])


@pytest.mark.parametrize(
    ("reply", "numbers"),
    [
        ("[]", set()),
        ("Not [2].\n```json\n[1,\n 3, 3]\n```\nSee [the notes].", {1, 3}),
        ('{"same": [2, true, "1", 1.5]}', {2}),
    ],
)
def test_the_last_array_of_a_reply_counts(reply, numbers):
    assert agent_filter.verdict(reply) == numbers
