"""The views as JSON (schemas/serve.json): a view's fields, under the names that JSON uses."""

from typing import Any

from cave_git.app.health_json import health_json, violation_json
from cave_git.app.records import Json, camel_case, present, record
from cave_git.engine.review.items import Review
from cave_git.engine.shapes.expects import Violation
from cave_git.engine.shapes.health import Health
from cave_git.language import ids
from cave_git.language.provenance import source_span
from cave_git.render import review_json
from cave_git.render.spans import source_address
from cave_git.store.store import Store
from cave_git.text.graph import Row
from cave_git.web.views import Belief


def document(store: Store, name: str, view: object) -> Json:
    def plain(value: Any) -> Any:
        match value:
            case Row():
                return record(value)
            case Health():
                totals = {"staleTotal": value.stale.total, "reviewTotal": value.review.total}
                return {"report": health_json(store, value), **totals}
            case Violation():
                return violation_json(value, record(value.expectation.row))
            case Belief(row):
                return fields(value) | {"time": ids.timestamp(row.id), "sources": _sources(row)}
            case list():
                return list(map(plain, value))
        return fields(value) if isinstance(value, tuple) else value

    def fields(value: Any) -> Json:
        return present(camel_case({field: plain(v) for field, v in value._asdict().items()}))

    return _versioned("serve", {name: plain(view)})


def review(found: Review) -> Json:
    return _versioned("diff", review_json.document(found))


def failure(message: str) -> Json:
    return _versioned("serve", {"error": message})


def _versioned(name: str, fields: Json) -> Json:
    return {"format": f"cave-git.{name}", "version": 1, **fields}


def _sources(row: Row) -> list[Json]:
    return [
        present({"source": span.source, "lines": span.lines, "href": source_address(context)})
        for context in row.claim.sources
        if (span := source_span(context))
    ]
