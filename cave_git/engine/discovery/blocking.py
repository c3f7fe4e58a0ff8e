"""Finds the pairs of names that are worth comparing, without looking at every pair.

Each kind of likeness has its own index. All are exhaustive, but for one shortcut: among many
names, those that share a much used segment are compared by their other segments.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from itertools import combinations, pairwise, product
from operator import itemgetter
from typing import TypeAlias, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from cave_git.engine.discovery.names import SIMILAR, Name, is_prefix

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Pairs: TypeAlias = Iterator[tuple[Name, Name]]

FEW = 50  # so few that comparing them all with each other costs little


def candidates(names: Collection[Name]) -> Pairs:
    """Yield the pairs of names that may be alike, in no order, and some more than once."""
    yield from _by_letters(names)
    yield from _by_segments(names)
    for block in _grouped(names, lambda name: name.digits).values():
        yield from _by_spelling(block)


def _by_letters(names: Iterable[Name]) -> Pairs:
    """Equal letters, and prefixes. In sorted order, a text comes after all of its prefixes."""
    groups = _grouped(names, lambda name: name.letters)
    prefixes: list[str] = []
    for letters in sorted(groups):
        yield from combinations(groups[letters], 2)
        while prefixes and not letters.startswith(prefixes[-1]):
            prefixes.pop()
        for prefix in prefixes:
            if is_prefix(prefix, letters):
                yield from product(groups[prefix], groups[letters])
        prefixes.append(letters)


def _by_segments(names: Iterable[Name]) -> Pairs:
    """Equal sets of segments, and subsets, by walking a trie of the sorted sets."""
    groups = _grouped(names, lambda name: tuple(sorted(set(name.segments))))
    trie = {segments[:n] for segments in groups for n in range(1, len(segments) + 1)}
    for segments, group in groups.items():
        yield from combinations(group, 2)
        subsets: list[tuple[str, ...]] = [()]
        for segment in segments:
            subsets += [longer for subset in subsets if (longer := (*subset, segment)) in trie]
        for subset in subsets:
            if subset in groups and subset != segments:
                yield from product(groups[subset], group)


def _by_spelling(names: list[Name]) -> Pairs:
    """Names a few edits apart, once the segments that are surely spelt right are set aside.

    A long shared prefix would otherwise make all its names look alike. Names are grouped by those
    segments, and each also visits the groups that lack one, where a misspelling of it would be.
    """
    settled = _settled(names) if len(names) > FEW else set()
    homes = _grouped(names, lambda name: frozenset(settled.intersection(name.segments)))
    guests: dict[frozenset[str], list[Name]] = defaultdict(list)
    for shared, group in homes.items():
        for segment in shared:
            if (others := shared - {segment}) in homes:
                guests[others] += group
    for shared, group in homes.items():
        hosts, visitors = _by_rest(group, shared), _by_rest(guests.get(shared, []), shared)
        for longer, shorter in ((hosts, hosts), (hosts, visitors), (visitors, hosts)):
            for one, other in _close(longer, shorter):
                yield from product(longer[one], shorter[other])


def _settled(names: list[Name]) -> set[str]:
    """The segments that many names use, and that no other such segment resembles."""
    uses = Counter(segment for name in names for segment in set(name.segments))
    common = {segment for segment, count in uses.items() if count > FEW}
    return common.difference(*(pair for pair in _close(common, common) if pair[0] != pair[1]))


def _by_rest(names: list[Name], shared: frozenset[str]) -> dict[str, list[Name]]:
    return _grouped(names, lambda name: "".join(s for s in name.segments if s not in shared))


def _close(longer: Collection[str], shorter: Collection[str]) -> Iterator[tuple[str, str]]:
    """All the similar pairs whose first is at least as long as their second."""
    rivals = _rivals(longer) if min(len(longer), len(shorter)) > FEW else lambda _: list(longer)
    for text in shorter if longer else ():
        for rival, _, _ in process.extract(
            text,
            rivals(text),
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=SIMILAR,
            limit=None,
        ):
            if len(rival) >= len(text):
                yield rival, text


def _rivals(texts: Iterable[str]) -> Callable[[str], list[str]]:
    """Gives the texts that a shorter one may be similar to, by the pigeonhole principle.

    Cut into one piece more than the edits allowed, a text keeps some piece i whole, with at most
    i edits before it and the rest after. That bounds how far the piece can have moved.
    """
    indexes: dict[int, list[tuple[int, int, dict[str, list[str]]]]] = {}
    for length, group in _grouped(texts, len).items():
        pieces = int(length * (1 - SIMILAR)) + 1
        indexes[length] = [
            (start, end, _grouped(group, itemgetter(slice(start, end))))
            for start, end in pairwise(length * i // pieces for i in range(pieces + 1))
        ]

    def rivals(text: str) -> list[str]:
        found: set[str] = set()
        for length in range(len(text), int(len(text) / SIMILAR) + 1):
            index, lost = indexes.get(length, []), length - len(text)
            for before, (start, end, by_piece) in enumerate(index):
                after = len(index) - 1 - before
                for shift in range(max(-before, -lost - after), min(before, after - lost) + 1):
                    found.update(by_piece.get(text[start + shift : end + shift], ()))
        return list(found)

    return rivals


def _grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
