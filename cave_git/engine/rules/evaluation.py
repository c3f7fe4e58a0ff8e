"""What one stratum of rules concludes from scratch, and how sensitive each conclusion is."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import partial

from cave_git.engine.query.facts import ID, SUBJECT, TARGET, Fact, Names, fact_of
from cave_git.engine.query.matching import fits
from cave_git.engine.rules import effects
from cave_git.engine.rules.fixpoint import Conclusion, Fixpoint, Limits
from cave_git.engine.rules.planned_store import PlannedStore, linked
from cave_git.engine.rules.strata import LINKS, Stratum
from cave_git.errors import Problem
from cave_git.language.query import Pattern
from cave_git.language.sensitivity import UNLABELLED, Level


@dataclass
class Evaluator:
    planned: PlannedStore
    min_conf: float
    aliases: bool
    limits: Limits
    notes: set[Problem] = field(default_factory=set, kw_only=True)

    def conclusions(self, stratum: Stratum, own: Set[str]) -> Iterator[Conclusion]:
        """Evaluate a stratum over every row but its `own` earlier conclusions.

        A conclusion is labelled with the lowest ceiling under which it is drawn all the same, so
        it gives away nothing that a premise, a hop, an alias or the rule itself keeps hidden.
        """
        labels = self.planned.labels
        found = self._from(stratum, own)
        levels = sorted({UNLABELLED, *self._levels_read(stratum)})
        lowest = {c.claim: levels[-1] for c in found} if len(levels) > 1 else {}
        for ceiling in reversed(levels[:-1]):
            spent = self.limits.rows
            hidden = {id for id, level in labels.items() if level > ceiling}
            self.limits.rows -= len(found)  # they are the same conclusions again, at most
            lowest |= {c.claim: ceiling for c in self._from(stratum, {*own, *hidden})}
            self.limits.rows = spent
        for conclusion in found:
            if lowest and (level := lowest[conclusion.claim]) > UNLABELLED:
                conclusion = conclusion._replace(claim=effects.raised(conclusion.claim, level))
            yield conclusion

    def inputs(self, stratum: Stratum) -> Iterator[list[Fact]]:
        """The facts that the stratum could read, its own among them."""
        names = linked(self.planned.facts(LINKS, Names()) if self.aliases else [])
        return (self.planned.facts(form, names) for form in stratum.reads)

    def _levels_read(self, stratum: Stratum) -> set[Level]:
        read = self.inputs(stratum) if self.planned.labels else ()
        ids = [*(rule.row.id for rule in stratum.rules), *(f[ID] for facts in read for f in facts)]
        return set(map(self.planned.level, ids))

    def _from(self, stratum: Stratum, hidden: Set[str]) -> list[Conclusion]:
        """Evaluate a stratum without the hidden rows, again whenever it concludes hops or aliases.

        Those lend a solution no confidence, so the fixpoint cannot settle them surest first.
        """
        limits, vocabulary = self.limits, self.planned.store.vocabulary
        is_premise = self.planned.is_premise
        rules = [rule for rule in stratum.rules if rule.row.id not in hidden]
        hops: dict[Pattern, dict[tuple[str, str], Fact]] = {
            form: {} for form in stratum.reads if form.transitive
        }

        def given(names: Names, form: Pattern) -> list[Fact]:
            facts = [fact for fact in self.planned.facts(form, names) if fact[ID] not in hidden]
            return [*facts, *hops.get(form, {}).values()]

        passes, rows = 0, limits.rows
        while True:
            limits.check_passes(passes)
            passes, limits.rows = passes + 1, rows
            names = linked(given(Names(), LINKS) if self.aliases else [])
            facts = partial(given, names)
            fixpoint = Fixpoint(rules, facts, vocabulary, names, self.min_conf, limits, is_premise)
            found = list(fixpoint.conclusions())
            self.notes.update(fixpoint.notes())
            before = sum(map(len, hops.values()))
            for form, known in hops.items():
                new = (
                    fact_of(c.id, c.claim)
                    for c in found
                    if is_premise(c.claim) and fits(form, c.claim, names)
                )
                known.update(((fact[SUBJECT], fact[TARGET]), fact) for fact in new)
            if sum(map(len, hops.values())) == before:
                return found
