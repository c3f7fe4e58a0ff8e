"""Answers an address with a page, or under /api/ with the same view as JSON. Nothing writes."""

import json
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple, TypeVar

from cave_git.engine import lineage
from cave_git.engine.query import lookup
from cave_git.engine.review.items import Review
from cave_git.errors import CaveError, InputError
from cave_git.git import changes
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import Repository
from cave_git.history import branches
from cave_git.history.blame import Commit, blame
from cave_git.history.review import preview, review
from cave_git.language import ids
from cave_git.language.periods import DAY
from cave_git.language.sensitivity import Level
from cave_git.render import review_html, spans, templating
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row
from cave_git.web import documents, figures, views
from cave_git.web.address import Address
from cave_git.web.views import NotFoundError

T = TypeVar("T")

_DEPTH = 8  # levels of lineage
_REMEMBERED = 8  # overviews


class Response(NamedTuple):
    status: HTTPStatus
    type: str
    text: str


class Site:
    """Each answer is read from the knowledge as it is at that moment."""

    def __init__(self, source: Source, ceiling: Level) -> None:
        self._source = source
        self._ceiling = ceiling
        self._repository = source.repository if isinstance(source, Knowledge) else None
        self._revision = source.revision if isinstance(source, Knowledge) else None
        self._overviews: dict[object, views.Overview] = {}

    def check(self) -> None:
        """Raise now, with the whole cause, if the knowledge cannot be read."""
        self._read(Address.parse("/"), lambda store: None)

    def answer(self, target: str) -> Response:
        address = Address.parse(target)
        try:
            return self._route(address)
        except InputError as error:
            # The offending text may be above the ceiling: it has no readable label.
            first = error.problems[0]
            message = f"{first.path}:{first.line} cannot be read; `cave-git check` says why."
            return self._failure(address, HTTPStatus.INTERNAL_SERVER_ERROR, message)
        except NotFoundError as error:
            return self._failure(address, HTTPStatus.NOT_FOUND, error.message)
        except CaveError as error:
            message = "; ".join(filter(None, [error.message, error.hint]))
            return self._failure(address, HTTPStatus.BAD_REQUEST, message)

    def _route(self, address: Address) -> Response:
        if address.page == "review":
            found = self._review(address)
            if address.is_api:
                return _json(documents.review(found))
            return self._page(address, "review", review_html.view(found))
        if address.page == "revisions" and not address.is_api:
            listing = branches.listing(self._git(), self._chosen(address) or "HEAD", address.limit)
            return self._page(address, "revisions", listing)
        view = self._view(address)
        if address.is_api:
            return _json(
                self._read(address, lambda s: documents.document(s, address.page, view(s)))
            )
        return self._page(address, address.page, self._read(address, view))

    def _view(self, address: Address) -> Callable[[Store], object]:
        limit, widen = address.limit, address.flag("aliases")
        match address.page:
            case "overview":
                return lambda store: self._overview(store, limit)
            case "topic" if address.is_api:
                return lambda store: views.topic(store, address.need("name"), limit, widen=widen)
            case "entity":
                return lambda store: views.entity(store, address.need("name"), limit, widen=widen)
            case "history":
                return lambda store: views.history(
                    store, address.need("key"), limit, partial(self._blame, address, store)
                )
            case "lineage":
                return lambda store: _lineage(store, address.need("id"), 4 * limit)
            case "search":
                history = address.flag("history")
                return lambda store: views.found(store, address.get("q"), limit, history=history)
        raise NotFoundError("There is no such page.")

    def _read(self, address: Address, work: Callable[[Store], T]) -> T:
        def narrowed(store: Store) -> T:
            return work(store.narrowed(ceiling=self._ceiling))

        if revision := self._chosen(address):
            files = self._git().at(revision).files
            # A reader stays a while, so even a distant commit is worth the scratch store.
            return self._git().indexing(lambda scratch: narrowed(scratch.at(files, keep=True)))
        return self._source.read(narrowed)

    def _overview(self, store: Store, limit: int) -> views.Overview:
        """The one view that reads every row is kept for as long as those are the same."""
        state = (store.fingerprint(), ids.now() // DAY, limit)
        if state not in self._overviews:
            self._overviews[state] = views.overview(store, limit)
        if len(self._overviews) > _REMEMBERED:
            del self._overviews[next(iter(self._overviews))]
        return self._overviews[state]

    def _blame(self, address: Address, store: Store, rows: list[Row]) -> dict[str, Commit]:
        if self._repository is None:
            return {}
        version = Knowledge(self._repository, self._chosen(address)).version()
        return blame(self._repository, version, rows, store.vocabulary)

    def _review(self, address: Address) -> Review:
        repository, old, new = self._git(), address.get("old"), address.get("new")
        if address.get("mode") == "merge":
            ours, theirs = repository.at(old or "HEAD"), repository.at(address.need("new"))
            return preview(repository, ours, theirs, ceiling=self._ceiling)
        dots = ".." if address.get("mode") == "direct" else "..."
        named = f"{old}{dots}{new}" if new else old
        versions = changes.endpoints(repository, *filter(None, [named]))
        return review(repository, *versions, ceiling=self._ceiling)

    def _chosen(self, address: Address) -> str | None:
        return address.get("rev") or self._revision

    def _git(self) -> Repository:
        if self._repository is None:
            raise NotFoundError("A --db store has no revisions.")
        return self._repository

    def _failure(self, address: Address, status: HTTPStatus, message: str) -> Response:
        if address.is_api:
            return _json(documents.failure(message))._replace(status=status)
        view = {"title": status.phrase, "message": message}
        return self._page(address, "failure", view)._replace(status=status)

    def _page(self, address: Address, template: str, view: Any) -> Response:
        repository = self._repository
        text = templating.render(
            f"web/{template}.html",
            view=view,
            here=address,
            title=repository.git.directory.name if repository else self._source.label,
            revision=repository and (self._chosen(address) or "work tree"),
            starts_at_work_tree=self._revision is None,
            ceiling=self._ceiling,
            hides=self._ceiling < Level.RESTRICTED,
            spans=spans,
            figures=figures,
            ids=ids,
        )
        return Response(HTTPStatus.OK, "text/html", text)


def _json(document: object) -> Response:
    return Response(HTTPStatus.OK, "application/json", json.dumps(document))


def _lineage(store: Store, id: str, limit: int) -> lineage.Lineage:
    try:
        row = lookup.by_id(store, id)
    except CaveError as error:
        raise NotFoundError(error.message) from None
    return lineage.lineage(store, row, depth=_DEPTH, limit=limit)
