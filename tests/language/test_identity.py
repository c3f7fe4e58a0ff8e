"""Ids, provenance and sensitivity labels."""

import uuid

import pytest

from cave_git.errors import CaveError
from cave_git.language import ids
from cave_git.language.provenance import Provenance, source_span
from cave_git.language.sensitivity import Level, level_of
from tests.language.typed import claim, valid
from tests.support import uid

FUTURE = "0fffffff-0000-7ffe-8000-000000000000"


def test_a_burst_counts_in_the_sequence_field_and_keeps_to_the_clock(monkeypatch):
    monkeypatch.setattr(ids, "now", lambda: 1_750_000_000_000)
    mint = ids.Minter()
    burst = [mint() for _ in range(5000)]
    assert burst == sorted(set(burst))
    assert all(ids.is_id(id) and uuid.UUID(id).version == 7 for id in burst)
    assert [ids.milliseconds(burst[n]) % 10 for n in (0, 4095, 4096, 4999)] == [0, 0, 1, 1]


def test_two_clones_above_one_future_row_mint_different_ids():
    here, there = ids.Minter(FUTURE)(), ids.Minter(FUTURE)()
    assert min(here, there) > FUTURE
    assert here != there
    assert here[:18] == there[:18] == "0fffffff-0000-7fff"


def test_the_last_possible_id_is_named_as_the_cause():
    with pytest.raises(CaveError, match="no id is left"):
        ids.Minter("ffffffff-ffff-7fff-8000-000000000000")()


@pytest.mark.parametrize(
    ("contexts", "actor", "expected"),
    [
        ("", "cli", Provenance(actors=("cli",))),
        ("@src:cli @scope:eu", "cli", Provenance(("cli",), ("cli",), (), ("eu",))),
        ("@src:a%20b.md#L2-L3", "cli", Provenance(("cli",), ("a b.md",))),
        ("@src:cli @src:agent/x", None, Provenance(actors=("agent/x", "cli"))),
        ("@src:rule/1 @src:wiki", None, Provenance(("rule/1",), ("wiki",), ("rule/1",))),
        ("@src:a.md#L3-L2 @src:b.md#top", None, Provenance()),
    ],
)
def test_provenance(contexts, actor, expected):
    assert valid(f"a IS b {contexts}", actor=actor).intake.origins[uid(1)].provenance == expected


def test_a_source_span():
    assert source_span("src:docs/a%23b.md#L10") == ("docs/a#b.md", (10, 10))


def test_every_row_without_a_source_is_stamped():
    typed = valid("a IS b @src:wiki\n  WHEN c\nOWNS IS verb", actor="cli")
    assert typed.lines == ["a IS b @src:wiki", "c EXISTS @src:cli", "OWNS IS verb @src:cli"]


@pytest.mark.parametrize(
    ("tags", "level"),
    [
        ("", Level.INTERNAL),
        ("#sensitivity:public", Level.PUBLIC),
        ("#sensitivity:public #sensitivity:confidential", Level.CONFIDENTIAL),
        ("#sensitivity", Level.RESTRICTED),
        ("#sensitivity:secret", Level.RESTRICTED),
        ("#Sensitivity:public", Level.RESTRICTED),
        ("#sensitivity=public", Level.RESTRICTED),
    ],
)
def test_sensitivity_fails_closed(tags, level):
    assert level_of(claim(f"a IS b {tags}").tags) == level
