"""Sorts rules into strata: those that feed each other, after those that feed them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from cave_git.engine.query.facts import Names
from cave_git.engine.query.join import Join
from cave_git.engine.query.matching import may_fit
from cave_git.engine.reachability import components
from cave_git.engine.rules import declarations, lookup_keys
from cave_git.engine.rules.declarations import Declared
from cave_git.engine.rules.fact_tables import shape
from cave_git.errors import CaveError, Problem
from cave_git.language.bodies import Rule
from cave_git.language.claim import Claim
from cave_git.language.query import WILDCARD, Pattern, is_term
from cave_git.language.sensitivity import LEVELS
from cave_git.language.template import check_template
from cave_git.language.vocabulary import Vocabulary

#: The rows that make aliases. Like the hops of a path, they lend a solution no confidence.
LINKS = Pattern(WILDCARD, "ALIAS", transitive=True, target=WILDCARD)

_LABELS = [("sensitivity", name) for name in LEVELS]  # any conclusion may be given one

_IsFixed: TypeAlias = Callable[[str | None], bool]


class Stratum(NamedTuple):
    rules: list[Declared[Rule]]
    reads: list[Pattern]  # shapes, spelt as rows are stored
    writes: list[Claim]  # templates, likewise

    @property
    def names(self) -> list[str]:
        return [rule.name for rule in self.rules]


def stratify(
    rules: Sequence[Declared[Rule]], vocabulary: Vocabulary, *, aliases: Names | None
) -> tuple[list[Stratum], list[Problem]]:
    """Order the rules. One that makes no sense with today's verbs is left out and reported.

    If the rules match by `aliases`, these are the ones that are believed so far.
    """
    alone, problems = [], []
    for rule in rules:
        try:
            patterns = Join(rule.body.premises, vocabulary, Names()).patterns
            check_template(rule.body.conclusion, vocabulary)
        except CaveError as error:
            problems.append(declarations.unusable(rule.row, error))
            continue
        conclusion = vocabulary.canonical(rule.body.conclusion.stamped(rule.name, always=True))
        reads = list(map(shape, patterns))
        alone.append(Stratum([rule], [*reads, LINKS] if aliases else reads, [conclusion]))
    aliased = aliases.groups if aliases else {}
    makes_aliases = bool(aliases) and any(may_fit(LINKS, each.writes[0]) for each in alone)

    def is_fixed(term: str | None) -> bool:
        """Whether a conclusion's object or value matches only itself."""
        return is_term(term) and not makes_aliases and term not in aliased

    feeds = {
        n: [m for m in sorted(readers) if _feeds(alone[n], alone[m], is_fixed)]
        for n, readers in reversed(list(enumerate(_possible_readers(alone, is_fixed))))
    }
    strata = ([alone[n] for n in sorted(members)] for members in components(feeds))
    return list(map(_merged, strata)), problems


def _possible_readers(alone: list[Stratum], is_fixed: _IsFixed) -> Iterator[set[int]]:
    """For each rule, find the positions of those that its conclusions could match."""
    exact, of_any_target = defaultdict(list), defaultdict(list)
    for n, stratum in enumerate(alone):
        for form in stratum.reads:
            key = lookup_keys.of_pattern(form, Names())
            exact[key].append(n)
            of_any_target[key._replace(target=None)].append(n)
    for stratum in alone:
        (claim,) = stratum.writes
        readers = exact if is_fixed(claim.object or claim.value) else of_any_target
        yield {n for key in lookup_keys.of_claim(claim) for n in readers.get(key, ())}


def _feeds(one: Stratum, other: Stratum, is_fixed: _IsFixed) -> bool:
    """Whether one rule's conclusions may match another's premises. A false yes only costs time."""
    (claim,) = one.writes
    claim = claim._replace(tags=(*claim.tags, *_LABELS))
    return any(
        may_fit(form, claim)
        and not (is_fixed(claim.object) and is_term(form.target) and form.target != claim.object)
        for form in other.reads
    )


def _merged(strata: list[Stratum]) -> Stratum:
    return Stratum(
        [rule for stratum in strata for rule in stratum.rules],
        list(dict.fromkeys(form for stratum in strata for form in stratum.reads)),
        [claim for stratum in strata for claim in stratum.writes],
    )
