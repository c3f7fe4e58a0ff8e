"""Answers an address with a page, or under /api/ with the same view as JSON. Nothing writes."""

from http import HTTPStatus
from typing import Any, NamedTuple

from cave_git.app import pages
from cave_git.app.base import Result
from cave_git.app.diff import Diff, DiffResult
from cave_git.app.pages import PageResult
from cave_git.app.revisions import ListRevisions
from cave_git.app.source import Source
from cave_git.errors import CaveError, InputError, NotFoundError
from cave_git.language import ids
from cave_git.language.provenance import source_address
from cave_git.render import json_output, review_html, spans, templating
from cave_git.web import figures
from cave_git.web.address import Address


class Response(NamedTuple):
    status: HTTPStatus
    type: str
    text: str


class Site:
    """Each answer is read from the knowledge as it is at that moment."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._overviews: dict[object, pages.Overview] = {}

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
            found = _comparison(address).run(self._source.at(None))
            if address.is_api:
                return _json(DiffResult.of(found))
            return self._page(address, "review", review_html.view(found))
        revision = self._revision(address)
        source = self._source.at(revision) if revision else self._source
        if address.page == "revisions" and not address.is_api:
            return self._page(address, "revisions", ListRevisions(address.limit).run(source))
        view: Any = self._request(address).run(source)
        if address.is_api:
            return _json(PageResult(**{address.page: view}))
        return self._page(address, address.page, view)

    def _request(self, address: Address) -> pages.Page:
        limit, aliases = address.limit, address.flag("aliases")
        match address.page:
            case "overview":
                return pages.OverviewPage(self._overviews, limit=limit)
            case "topic" if address.is_api:
                return pages.TopicPage(address.need("name"), aliases, limit=limit)
            case "entity":
                return pages.EntityPage(address.need("name"), aliases, limit=limit)
            case "history":
                return pages.HistoryPage(address.need("key"), limit=limit)
            case "lineage":
                return pages.LineagePage(address.need("id"), limit=limit)
            case "search":
                return pages.SearchPage(address.get("q"), address.flag("history"), limit=limit)
        raise NotFoundError("There is no such page.")

    def _revision(self, address: Address) -> str | None:
        return address.get("rev") or self._source.revision

    def _failure(self, address: Address, status: HTTPStatus, message: str) -> Response:
        if address.is_api:
            return _json(PageResult(error=message))._replace(status=status)
        view = {"title": status.phrase, "message": message}
        return self._page(address, "failure", view)._replace(status=status)

    def _page(self, address: Address, template: str, view: Any) -> Response:
        source = self._source
        text = templating.render(
            f"web/{template}.html",
            view=view,
            here=address,
            title=source.title,
            revision=source.has_revisions and (self._revision(address) or "work tree"),
            starts_at_work_tree=source.revision is None,
            ceiling=source.ceiling,
            hides=source.may_hide,
            spans=spans,
            source_address=source_address,
            figures=figures,
            ids=ids,
        )
        return Response(HTTPStatus.OK, "text/html", text)


def _comparison(address: Address) -> Diff:
    old, new = address.get("old"), address.get("new")
    if address.get("mode") == "merge":
        return Diff([old or "HEAD", address.need("new")], merge=True)
    dots = ".." if address.get("mode") == "direct" else "..."
    named = f"{old}{dots}{new}" if new else old
    return Diff([named] if named else [])


def _json(result: Result) -> Response:
    return Response(HTTPStatus.OK, "application/json", json_output.text(result))
