"""A short, seeded run of each fuzz target. `python -m tests.fuzz` runs a long one."""

import random

import pytest

from tests.fuzz.targets import TARGETS

RUNS = 500


def mutated(target, chance):
    text = chance.choice(target.seeds)
    for _ in range(chance.randint(0, 4)):
        start = chance.randrange(len(text) + 1)
        word = chance.choice(["{}", " {} ", ""]).format(chance.choice(target.words))
        text = text[:start] + word + text[start + chance.choice([0, 0, 1, 4]) :]
    return text.encode()


@pytest.mark.parametrize("name", TARGETS)
def test_mutated_seeds_are_refused_or_round_trip(name):
    chance = random.Random(name)
    for _ in range(RUNS):
        data = mutated(TARGETS[name], chance)
        try:
            TARGETS[name].check(data)
        except Exception as error:
            error.add_note(f"input: {data!r}")
            raise
