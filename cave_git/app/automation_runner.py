"""Runs automations (§29.3, §29.4): derive, fire, take the steps, and repeat until nothing fires.

Each step is a write of its own, and no lock is held while a program runs. The watermark is
written first, so a crash can lose steps, but never repeats one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from cave_git.engine import programs
from cave_git.engine.automation import actions, hooks, prompts, triggers
from cave_git.engine.automation.actions import Acted
from cave_git.engine.automation.hooks import HookRun
from cave_git.engine.automation.triggers import Firing
from cave_git.engine.rules import declarations, derive
from cave_git.engine.rules.declarations import AUTOMATION
from cave_git.engine.rules.derive import Derivation
from cave_git.errors import CaveError, InputError, Problem
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row

MAX_PASSES = 20


class Step(NamedTuple):
    text: str
    status: Literal["ran", "unchanged", "failed", "unconfigured", "skipped"]
    rows: tuple[Row, ...] = ()
    failure: str | None = None
    hook: HookRun | None = None  # the step's own, or its action's


#: A step belongs to the firing before it.
Event: TypeAlias = Derivation | Firing | Step | Problem


@dataclass(frozen=True)
class Runner:
    source: Source
    commands: Mapping[str, str] = field(default_factory=dict)  # of the hooks
    agent: str | None = None
    timeout: float = programs.TIMEOUT
    aliases: bool = False
    check: bool = True
    derives: bool = True
    max_passes: int = MAX_PASSES

    def cycle(self) -> Iterator[Event]:
        """A problem that lasts is reported in each pass."""
        for _ in range(self.max_passes):
            fired = False
            for event in self._pass():
                fired |= isinstance(event, Firing)
                yield event
            if not fired:
                return
        if any(isinstance(event, Firing) for event in self.preview()):
            yield Problem(
                f"automations are still setting each other off after pass {self.max_passes}",
                "see which with --dry-run; retract one, or raise --max-passes",
            )

    def preview(self) -> list[Event]:
        """The first pass of a cycle, with nothing written and no step taken."""

        def work(store: Store) -> list[Event]:
            events = self._derive(store) if self.derives else []
            for name in declarations.definitions(store, AUTOMATION):
                for event in self._fire(store, name):
                    steps = event.automation.body.steps if isinstance(event, Firing) else ()
                    events += [event, *(Step(step, "skipped") for step in steps)]
            return events

        return self.source.write(work, dry_run=True)

    def state(self) -> tuple[int, str | None]:
        """Differs after any append, and after a merge, which may bring only older rows."""
        return self.source.read(lambda store: (store.count(), store.newest()))

    def _pass(self) -> Iterator[Event]:
        source = self.source
        if self.derives:
            try:
                yield from source.write(self._derive)
            except CaveError as error:
                yield from _problems(error)
        for name in source.read(lambda store: declarations.definitions(store, AUTOMATION)):
            for event in source.write(partial(self._fire, name=name)):
                yield event
                if isinstance(event, Firing):
                    for step in event.automation.body.steps:
                        yield from self._step(event, step)

    def _derive(self, store: Store) -> list[Event]:
        result = derive.derive(store, derive.Options(aliases=self.aliases))
        return [*[result] * bool(result.rows), *result.problems]

    def _fire(self, store: Store, name: str) -> list[Firing] | list[Problem]:
        row = declarations.definitions(store, AUTOMATION).get(name)
        if row is None:  # a step before it has retracted it
            return list[Firing]()
        try:
            automation = declarations.Declared(name, row, declarations.parsed(AUTOMATION, row))
            return triggers.fire(store, automation, aliases=self.aliases)
        except CaveError as error:
            return [declarations.unusable(row, error)]

    def _step(self, firing: Firing, step: str) -> Iterator[Event]:
        try:
            if step.startswith("action/"):
                yield self._act(firing, step)
            elif step.startswith("hook/"):
                values = {**firing.bindings, "automation": firing.automation.short_name}
                name = step.removeprefix("hook/")
                run = hooks.run(self.commands, name, values, firing.rows, self.timeout)
                yield Step(step, run.status, (), run.failure, run)
            else:
                yield from self._ask(firing, step)
        except CaveError as error:
            yield Step(step, "failed", failure=error.message)

    def _act(self, firing: Firing, step: str) -> Step:
        def work(store: Store) -> tuple[Acted, dict[str, str]]:
            offer = actions.find(store, step)
            if unbound := [name for name in offer.parameters if name not in firing.bindings]:
                raise CaveError(f"the trigger binds no ?{unbound[0]} for its parameter")
            terms = {name: firing.bindings[name] for name in offer.parameters}
            how = {"aliases": self.aliases, "check": self.check}
            return actions.execute(store, offer, terms, firing.level, **how), terms

        _, rows, _, hook = actions.notify(*self.source.write(work), self.commands, self.timeout)
        if hook and hook.failure:
            return Step(step, "failed", tuple(rows), f"hook {hook.name} {hook.failure}", hook)
        return Step(step, "ran" if rows else "unchanged", tuple(rows), None, hook)

    def _ask(self, firing: Firing, step: str) -> Iterator[Event]:
        if self.agent is None:
            yield Step(step, "unconfigured")
            return
        outcome = programs.ask(self.agent, prompts.prompt(firing, step), timeout=self.timeout)
        if outcome.failure:
            raise CaveError(f"the agent {outcome.explanation}")
        record = partial(prompts.record, firing=firing, reply=outcome.stdout, check=self.check)
        rows, _, notes = self.source.write(record)
        yield Step(step, "ran" if rows else "unchanged", tuple(rows))
        yield from notes


def _problems(error: CaveError) -> list[Problem]:
    return error.problems if isinstance(error, InputError) else [Problem(error.message, error.hint)]
