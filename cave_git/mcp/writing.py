"""The tools that append. They go through the one write path, and never commit."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, ClassVar

from pydantic import Field

from cave_git.engine import append
from cave_git.engine.query import lookup
from cave_git.engine.rules import declaration_files, derive
from cave_git.engine.rules.declarations import RULE
from cave_git.engine.shapes import expects
from cave_git.errors import CaveError, Problem
from cave_git.mcp.tool import Scope, Tool, explained, line, listing, tally
from cave_git.store.store import Store
from cave_git.text.intake import Input

_DERIVING = derive.Options()


class _Write(Tool):
    writes: ClassVar[bool] = True

    dry_run: bool = False
    """Show the result, and write nothing."""

    def run(self, scope: Scope) -> str:
        work = partial(self.append, scope)
        return written(scope, work, own=isinstance(self, Add), dry_run=self.dry_run)

    def append(self, scope: Scope, store: Store) -> Iterable[Problem]:
        """Insert rows, and return any notes on them."""
        raise NotImplementedError


class Add(_Write):
    """Append claims, all or none. History is permanent: never record a secret.

    One claim a line. Names are lower case with dashes, and verbs are in capitals:
    api IS service
    api USES cache @ 80% ; a confidence, then a comment
    api HAS latency: 30ms @production #team:red
    api HAS summary: "free text goes in quotes" @src:docs/api.md

    To change a value, state the claim again with the same contexts. A claim with no @src: is
    stamped as yours. Look for the names that are in use first, with cave_search.
    """

    text: str

    def append(self, scope: Scope, store: Store) -> Iterable[Problem]:
        inputs = [Input("text", self.text.encode(errors="surrogatepass"))]
        return append.add(store, inputs, actor=scope.actor).notes


class Retract(_Write):
    """Withdraw a current belief, by appending it at 0%. The old row stays in history."""

    id: str
    """As the other tools show it, in brackets."""
    reason: str | None = None

    def append(self, scope: Scope, store: Store) -> Iterable[Problem]:
        visible = scope.visible(store)
        row = lookup.by_id(visible, self.id.strip("[]"))
        if not visible.latest([row.claim.key]):  # the usual refusal would quote the hidden row
            raise CaveError(f"{self.id} is no longer current")
        return append.retract(store, [row.id], reason=self.reason).notes


class Derive(_Write):
    """Append what the rules conclude, and retract the conclusions that no longer hold.

    Declare a rule by giving it here; it stays in force.
    """

    rules: str | None = None
    """One a line, such as: ?a NEEDS ?b, ?b IS down => ?a IS degraded"""
    full: bool = False
    """Evaluate every rule, even if its rows are unchanged."""
    aliases: bool = False
    """Let a name match its aliases."""
    min_conf: Annotated[float, Field(ge=0, le=1)] = _DERIVING.min_conf
    """Draw no conclusion below this confidence."""
    max_passes: Annotated[int, Field(ge=1)] = _DERIVING.max_passes
    """Refuse a chain of more conclusions than this."""

    def append(self, scope: Scope, store: Store) -> Iterable[Problem]:
        inputs = [Input("rules", self.rules.encode(errors="surrogatepass"))] if self.rules else []
        notes = declaration_files.declare(store, RULE, inputs).notes
        options = derive.Options(**self.model_dump(exclude={"rules", "dry_run"}))
        foreseen = derive.pending(scope.visible(store), options)
        rows = derive.derive(store, options).rows
        # A conclusion inherits no label below confidential, so a rule could copy such a row out.
        shown = scope.visible(store).get(row.id for row in rows if row.claim.conf > 0).values()
        if {row.claim for row in shown} - {row.claim for row in foreseen.rows}:
            message = f"a conclusion would tell of rows above {scope.ceiling}"
            raise CaveError(message, "nothing was written; a person can run: cave-git derive")
        return notes + foreseen.problems


def written(
    scope: Scope, work: Callable[[Store], Iterable[Problem]], *, own: bool, dry_run: bool
) -> str:
    """Do a write, and tell what it appended and which shapes that leaves to be met.

    Hidden rows are counted only if they are the agent's `own` words.
    """

    def told(store: Store) -> str:
        before = scope.visible(store).narrowed(as_of=store.newest() or "")
        notes = [f"note: {explained(note)}" for note in work(store)]
        after = scope.visible(store)
        rows = list(after.get(store.added.rows).values())
        unmet = expects.not_in(before, expects.check(after, expects.affected(rows)).violations)
        warnings = (f"a commit will be refused: {v.problem().message}" for v in unmet)
        hidden = len(store.added.rows) - len(rows) if own else 0
        done = f"{'would add' if dry_run else 'added'} {tally(scope, len(rows), hidden)}"
        lists = [lines for lines in ([*map(line, rows)], [*warnings], notes) if lines]
        return "\n".join([done, *(listing(lines, more="see cave_diff") for lines in lists)])

    return scope.source.write(told, dry_run=dry_run)
