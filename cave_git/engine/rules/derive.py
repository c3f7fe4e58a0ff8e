"""Brings conclusions up to date: what the rules give from scratch, less what is believed (§24).

Nothing depends on the order in which rows arrived, so merges need no care. A watermark saves work
only because its comment holds a digest of all that the rule read and held: "newer than the
watermark" (§24.4) would miss the older rows that a merge brings.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from functools import partial
from typing import NamedTuple

from cave_git import progress
from cave_git.engine import aliases as alias_closure
from cave_git.engine.facts import ID, SUBJECT, TARGET, Fact, Names, fact_of
from cave_git.engine.join import row_ids
from cave_git.engine.matching import Matcher, fits
from cave_git.engine.rules import effects
from cave_git.engine.rules.declarations import RULE
from cave_git.engine.rules.fixpoint import MAX_PASSES, MAX_ROWS, Conclusion, Fixpoint, Limits
from cave_git.engine.rules.rulebook import Held, Rulebook
from cave_git.engine.rules.strata import LINKS, Stratum, stratify
from cave_git.errors import Problem
from cave_git.language.query import Pattern
from cave_git.language.vocabulary import is_declaration
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row

MIN_CONF = 0.05


class Options(NamedTuple):
    aliases: bool = False
    full: bool = False  # trust no watermark
    min_conf: float = MIN_CONF
    max_passes: int = MAX_PASSES
    max_rows: int = MAX_ROWS


class Derivation(NamedTuple):
    rows: list[Row]  # conclusions, and retractions at 0%
    problems: list[Problem]  # with rules that were passed over
    rules: int  # that are in force


def pending(store: Store, options: Options | None = None) -> Derivation:
    """What `derive` would append. It only reads. Raises CaveError past a limit."""
    return _Plan(store, options or Options()).outcome()


def derive(store: Store, options: Options | None = None) -> Derivation:
    rows: list[Row] = []
    while True:
        plan = _Plan(store, options or Options())
        done = plan.insert()
        rows += done
        if not any(map(_respells, done)):
            plan.mark(rows)
            return plan.outcome()._replace(rows=rows)


class _Plan:
    """The rows to append, and a view of the store as it will be with them."""

    def __init__(self, store: Store, options: Options) -> None:
        self._store = store
        self._options = options
        self._limits = Limits(options.max_passes, options.max_rows)
        self._book = book = Rulebook(store)
        self._strata, self._problems = stratify(
            book.rules, store.vocabulary, aliases=options.aliases
        )
        self._graph = Graph()
        self._superseded: set[str] = set()
        self._retract(book.orphans(book.withdrawn), "rule retracted")
        with progress.stage("deriving"):
            for n, stratum in enumerate(self._strata):
                progress.advance(n, len(self._strata))
                held = book.held(stratum.names)
                if options.full or not self._is_marked(stratum, held):
                    self._reconcile(stratum, held)

    def outcome(self) -> Derivation:
        problems = self._book.problems + self._problems
        return Derivation(list(self._graph.rows.values()), problems, len(self._book.rules))

    def insert(self) -> list[Row]:
        """Up to the first row that respells a verb, after which the rules may read otherwise."""
        rows = list(self._graph.rows.values())
        rows = rows[: next((n + 1 for n, row in enumerate(rows) if _respells(row)), None)]
        kept = {row.id: row for row in rows}
        edges = {edge for edge in self._graph.edges if edge.parent in kept}
        self._store.insert(
            Graph(kept, edges), {r.id: effects.origin(r.claim, _rule(r)) for r in rows}
        )
        self._graph, self._superseded = Graph(), set()
        return rows

    def mark(self, rows: list[Row]) -> None:
        """Append a watermark for each rule in force that has one of these rows."""
        store, fired = self._store, set(map(_rule, rows))
        newest, marks = store.newest() or "", []
        for stratum in self._strata:
            if names := [name for name in stratum.names if name in fired]:
                state = self._state(stratum, self._book.held(stratum.names))
                marks += [RULE.bookkeeping(name, "watermark", newest, state) for name in names]
        store.insert(Graph({row.id: row for row in (Row(store.mint(), mark) for mark in marks)}))

    def _is_marked(self, stratum: Stratum, held: Mapping[str, Held]) -> bool:
        keys = (RULE.bookkeeping(name, "watermark", "").key for name in stratum.names)
        states = {row.claim.comment for row in self._store.latest(keys).values()}
        return bool(states) and self._state(stratum, held) in states

    def _state(self, stratum: Stratum, held: Mapping[str, Held]) -> str:
        """A digest of everything that decides whether the stratum has anything to append."""
        options = self._options
        names = self._names(self._facts(LINKS, Names()) if options.aliases else [])
        rules = (stratum.names, stratum.reads, stratum.writes, options.min_conf)
        digest = hashlib.sha256(json.dumps([rules, sorted(held.items())]).encode())
        for form in stratum.reads:
            digest.update(json.dumps(self._facts(form, names)).encode())
        return f"state {digest.hexdigest()[:24]}"

    def _reconcile(self, stratum: Stratum, held: dict[str, Held]) -> None:
        unproven = {id for id, _, _ in held.values()} - self._book.permanent(stratum.names)
        ids: dict[str, str] = {}  # of the rows that the conclusions' stand-in ids stand for
        for stand_in, key, claim, rule, solution in self._evaluate(stratum, unproven):
            if old := held.get(key):
                unproven.discard(old.id)
                if effects.is_unchanged(claim, old.value, old.conf):
                    ids[stand_in] = old.id
                    continue
                self._superseded.add(old.id)
            ids[stand_in] = id = self._store.mint()
            self._graph.rows[id] = Row(id, claim)
            premises = (ids.get(row, row) for row in row_ids(solution))
            self._graph.edges.update(effects.lineage(id, premises, rule.row.id))
        self._retract(unproven, "premises no longer hold")

    def _evaluate(self, stratum: Stratum, own: set[str]) -> list[Conclusion]:
        """The stratum's conclusions, from all but its own rows.

        Hops and aliases lend no confidence, so they cannot be settled surest first. If the
        stratum concludes any that it uses, it is evaluated again with those given.
        """
        options, limits, vocabulary = self._options, self._limits, self._store.vocabulary
        hops: dict[Pattern, dict[tuple[str, str], Fact]] = {
            form: {} for form in stratum.reads if form.transitive
        }

        def given(names: Names, form: Pattern) -> list[Fact]:
            facts = [fact for fact in self._facts(form, names) if fact[ID] not in own]
            return [*facts, *hops.get(form, {}).values()]

        passes, rows = 0, limits.rows
        while True:
            passes, limits.rows = passes + 1, rows
            limits.check_passes(passes - 1)
            names = self._names(given(Names(), LINKS) if options.aliases else [])
            facts = partial(given, names)
            fixpoint = Fixpoint(stratum.rules, facts, vocabulary, names, options.min_conf, limits)
            found = list(fixpoint.conclusions())
            before = sum(map(len, hops.values()))
            for form, known in hops.items():
                new = (fact_of(c.id, c.claim) for c in found if fits(form, c.claim, names))
                known.update(((fact[SUBJECT], fact[TARGET]), fact) for fact in new)
            if sum(map(len, hops.values())) == before:
                return found

    def _facts(self, form: Pattern, names: Names) -> list[Fact]:
        """Watermarks are no premises, or a rule could keep itself going."""
        among = f"+c.attribute IS NOT 'derive-watermark' AND {self._store.believed()}"
        stored = Matcher(self._store, names, among)(form, {})
        planned = (row for row in self._graph.rows.values() if row.claim.conf > 0)
        return [
            *(fact for fact in stored if fact[ID] not in self._superseded),
            *(fact_of(id, claim) for id, claim, _ in planned if fits(form, claim, names)),
        ]

    @staticmethod
    def _names(links: list[Fact]) -> Names:
        return Names(alias_closure.closure((link[SUBJECT], link[TARGET]) for link in links))

    def _retract(self, ids: Collection[str], reason: str) -> None:
        self._superseded.update(ids)
        self._graph.rows.update((row.id, row) for row in self._book.retractions(ids, reason))


def _rule(row: Row) -> str:
    return next(source[4:] for source in row.claim.sources if source.startswith("src:rule/"))


def _respells(row: Row) -> bool:
    return is_declaration(row.claim) and row.claim.verb != "IS"
