"""One tool for each action (§25.5): the writes that the team has named and given conditions."""

import hashlib
import re
from typing import Any, ClassVar

from pydantic import Field, create_model

from cave_git.engine.automation import actions
from cave_git.engine.automation.actions import Acted, StoredAction
from cave_git.engine.rules.declarations import ACTION, definitions
from cave_git.errors import CaveError
from cave_git.mcp.tool import Scope, Tool, line, tally
from cave_git.store.store import Store

PREFIX = "act_"
_LONGEST = 64  # characters of a tool's name that every client accepts


class _Action(Tool):
    writes: ClassVar[bool] = True
    action: ClassVar[str]

    def run(self, scope: Scope) -> str:
        """It is rehearsed on the visible rows, so that neither result nor refusal tells of more."""
        arguments = self.model_dump(by_alias=True)

        def rehearse(store: Store) -> StoredAction:
            visible = scope.visible(store)
            offer, terms = actions.find(visible, self.action), actions.terms_of(visible, arguments)
            actions.execute(visible, offer, terms, aliases=False, check=True)
            return offer

        offer = scope.source.write(rehearse, dry_run=True)
        try:
            acted = actions.act(scope.source, self.action, arguments, hooks=scope.hooks)
        except CaveError:
            if scope.source.read(lambda store: _hides_rows(scope, store)):
                raise CaveError(f"{self.action} is refused, perhaps by a hidden row") from None
            raise
        told = _told(scope, offer, acted)
        if acted.hook and acted.hook.failure:
            raise CaveError(told, "the rows are written; a repeat will not run the hook")
        return told


def tools(scope: Scope) -> dict[str, type[Tool]]:
    """An action whose newest declaration is hidden is not offered under an older one."""

    def offered(store: Store) -> list[StoredAction]:
        in_force = {row.id for row in definitions(store, ACTION).values()}
        visible, _ = actions.catalogue(scope.visible(store))
        return [offer for offer in visible if offer.declared.row.id in in_force]

    offers = scope.source.read(offered)
    return {_name(offer.declared.short_name, offers): _tool(offer) for offer in offers}


def _name(action: str, offers: list[StoredAction]) -> str:
    """A name that is too long, or that two actions would share, ends in a digest."""
    name = _plain(action)
    rivals = sum(_plain(offer.declared.short_name) == name for offer in offers)
    if len(name) <= _LONGEST and (rivals == 1 or name == PREFIX + action):
        return name
    return f"{name[: _LONGEST - 9]}_{hashlib.sha256(action.encode()).hexdigest()[:8]}"


def _plain(action: str) -> str:
    return PREFIX + re.sub(r"[^A-Za-z0-9_-]", "_", action)


def _tool(offer: StoredAction) -> type[Tool]:
    declared = offer.declared
    hook = offer.hook and f"Then the hook {offer.hook} runs, if the server has its command."
    description = [declared.description, f"Conditions => effects: {declared.body.text}", hook]
    fields: dict[str, Any] = {  # numbered, since a parameter may be called what a model's method is
        f"parameter_{n}": (str, Field(alias=name, description=note))
        for n, (name, note) in enumerate(offer.parameters.items())
    }
    doc = "\n".join(filter(None, description))
    tool = create_model("Action", __base__=_Action, __doc__=doc, **fields)
    tool.action = declared.name
    return tool


def _hides_rows(scope: Scope, store: Store) -> bool:
    return store.count() != scope.visible(store).count()


def _told(scope: Scope, offer: StoredAction, acted: Acted) -> str:
    """A hook is not quoted if it is hidden, or if the rows that it was given are."""
    rows = scope.read(lambda store: store.get(row.id for row in acted.rows)).values()
    hidden = len(acted.rows) - len(rows)
    lines = [f"added {tally(scope, len(rows), hidden)}" if acted.rows else "nothing changed"]
    lines += map(line, rows)
    if (hook := acted.hook) and hook.status != "skipped":
        quoted = [f"hook {hook.name}: {hook.failure or hook.status}", *hook.output.splitlines()]
        lines += [f"hook: {hook.status}"] if hidden or hook.name != offer.hook else quoted
    return "\n".join(lines)
