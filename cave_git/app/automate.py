"""Running automations: derive, fire, take the steps, and repeat until nothing fires.

Each step is a write of its own, and no lock is held while a program runs. The watermark is
written first, so a crash can lose steps, but never repeats one.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, TypeAlias

from cave_git.app.act import HookResult
from cave_git.app.base import Data, Request, Result
from cave_git.app.derive import Derive
from cave_git.app.results.marks import OF_NEW_ROWS
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.results.replacements import Replacement, replacements
from cave_git.app.results.rows import RowView, views
from cave_git.app.source import Source
from cave_git.engine import judgements, notes, programs
from cave_git.engine.automation import actions, hooks, prompts, triggers
from cave_git.engine.automation.actions import Acted
from cave_git.engine.automation.triggers import Firing
from cave_git.engine.rules import declarations
from cave_git.engine.rules.declarations import AUTOMATION
from cave_git.errors import CaveError, Problem
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Derived(Data):
    rows: list[RowView]


class Step(Data):
    step: str
    status: Literal["ran", "unchanged", "failed", "unconfigured", "skipped"]
    rows: list[RowView]
    failure: str | None = None
    hook: HookResult | None = None  # the step's own, or its action's
    replaced: Sequence[Replacement] = ()


class Fired(Data):
    automation: str
    bindings: dict[str, str]
    rows: list[str]  # the ids of the rows that matched
    steps: list[Step]


#: What happens in a cycle, as it happens. A step belongs to the firing before it.
Event: TypeAlias = Derived | Fired | Step | Diagnostic


class AutomateResult(Result):
    """One cycle of automate --json. Without --once, each cycle that did something prints one."""

    format = "cave-git.automate"

    dry_run: bool
    derived: list[RowView]
    firings: list[Fired]
    problems: list[Diagnostic]

    def record(self, event: Event) -> None:
        match event:
            case Derived(rows):
                self.derived += rows
            case Fired():
                self.firings.append(event)
            case Step():
                self.firings[-1].steps.append(event)
            case Diagnostic():
                self.problems.append(event)

    @property
    def failed(self) -> bool:
        statuses = (step.status for firing in self.firings for step in firing.steps)
        return "failed" in statuses or not all(problem.is_note for problem in self.problems)


class Automate(Request):
    hooks: Mapping[str, str] = {}  # the command of each hook, by name
    agent: str | None = None  # the command that answers prompts
    timeout: float = programs.TIMEOUT
    aliases: bool = False
    check: bool = True  # refuse what breaks a shape or an invariant
    derives: bool = True
    max_passes: int = 20
    dry_run: bool = False  # show the first pass, and take no step

    def run(self, source: Source) -> Iterator[Event]:
        """One cycle. A problem that lasts is reported in each of its passes."""
        if self.dry_run:
            yield from self._preview(source)
            return
        for _ in range(self.max_passes):
            fired = False
            for event in self._pass(source):
                fired |= isinstance(event, Fired)
                yield event
            if not fired:
                return
        if any(isinstance(event, Fired) for event in self._preview(source)):
            message = f"automations are still setting each other off after pass {self.max_passes}"
            hint = "see which with --dry-run; retract one, or raise --max-passes"
            yield Diagnostic.of(Problem(message, hint, code="automation-loop"))

    def _preview(self, source: Source) -> list[Event]:
        def work(store: Store) -> list[Event]:
            events = self._derive(source, store) if self.derives else []
            for name in declarations.definitions(store, AUTOMATION):
                firings, problems = self._fire(store, name)
                events += problems
                for firing in firings:
                    steps = (Step(step, "skipped", []) for step in firing.automation.body.steps)
                    events += [_fired(firing), *steps]
            return events

        return source.write(work, dry_run=True)

    def _pass(self, source: Source) -> Iterator[Event]:
        if self.derives:
            try:
                yield from source.write(partial(self._derive, source))
            except CaveError as error:
                yield from diagnostics(error.problems)
        for name in source.read(lambda store: declarations.definitions(store, AUTOMATION)):
            firings, problems = source.write(partial(self._fire, name=name))
            yield from problems
            for firing in firings:
                yield _fired(firing)
                for step in firing.automation.body.steps:
                    yield from self._step(source, firing, step)

    def _derive(self, source: Source, store: Store) -> list[Event]:
        result = Derive(aliases=self.aliases).apply(source, store)
        derived = [Derived(result.changes)] if result.changes else []
        return [*derived, *result.problems]

    def _fire(self, store: Store, name: str) -> tuple[list[Firing], list[Diagnostic]]:
        row = declarations.definitions(store, AUTOMATION).get(name)
        if row is None:  # an earlier step has retracted it
            return [], []
        try:
            automation = declarations.Declared(name, row, declarations.parsed(AUTOMATION, row))
            rejected = judgements.rejected(store)
            firings, noted = triggers.fire(store, automation, rejected, aliases=self.aliases)
            return firings, diagnostics(noted)
        except CaveError as error:
            return [], [Diagnostic.of(declarations.unusable(row, error))]

    def _step(self, source: Source, firing: Firing, step: str) -> Iterator[Event]:
        try:
            if step.startswith("action/"):
                yield from self._act(source, firing, step)
            elif step.startswith("hook/"):
                values = {**firing.bindings, "automation": firing.automation.short_name}
                name = step.removeprefix("hook/")
                run = hooks.run(self.hooks, name, values, firing.rows, self.timeout)
                yield Step(step, run.status, [], run.failure, HookResult.of(run))
            else:
                yield from self._ask(source, firing, step)
        except CaveError as error:
            yield Step(step, "failed", [], error.message)

    def _act(self, source: Source, firing: Firing, step: str) -> Iterator[Event]:
        def work(store: Store) -> tuple[Acted, dict[str, str], Step, list[Problem]]:
            action = actions.find(store, step)
            if unbound := [name for name in action.parameters if name not in firing.bindings]:
                raise CaveError(f"the trigger binds no ?{unbound[0]} for its parameter")
            terms = {name: firing.bindings[name] for name in action.parameters}
            how = {"aliases": self.aliases, "check": self.check}
            acted = actions.execute(
                store, action, terms, firing.level, rejected=judgements.rejected(store), **how
            )
            noted = notes.on(store, acted.rows, subjects=notes.FILLED_IN)
            return acted, terms, _taken(store, step, acted.rows), noted

        acted, terms, taken, noted = source.write(work)
        acted = actions.notify(acted, terms, self.hooks, self.timeout)
        taken.hook = hook = HookResult.of(acted.hook)
        if hook and hook.failure:
            taken.status, taken.failure = "failed", f"hook {hook.name} {hook.failure}"
        yield taken
        yield from diagnostics([*noted, *acted.warnings])

    def _ask(self, source: Source, firing: Firing, step: str) -> Iterator[Event]:
        if self.agent is None:
            yield Step(step, "unconfigured", [])
            return
        outcome = programs.ask(self.agent, prompts.prompt(firing, step), timeout=self.timeout)
        if outcome.failure:
            raise CaveError(f"the agent {outcome.explanation}")

        def work(store: Store) -> list[Event]:
            appended = prompts.record(store, firing=firing, reply=outcome.stdout, check=self.check)
            return [_taken(store, step, appended.rows), *diagnostics(appended.notes)]

        yield from source.write(work)


def _taken(store: Store, step: str, rows: list[Row]) -> Step:
    """Describe a step that has just appended these rows."""
    shown, replaced = views(store, rows, OF_NEW_ROWS), replacements(store, rows)
    return Step(step, "ran" if rows else "unchanged", shown, replaced=replaced)


def _fired(firing: Firing) -> Fired:
    return Fired(firing.automation.name, firing.bindings, [row.id for row in firing.rows], [])
