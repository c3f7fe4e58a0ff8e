"""Footnotes: a marker for each row that a report uses, and its definition."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from urllib.parse import quote

from cave_git.app.log import Commit
from cave_git.app.report import markdown
from cave_git.app.results.rows import RowView, views_by_id
from cave_git.language import ids
from cave_git.language.anchors import without_anchors
from cave_git.language.provenance import source_address, source_span
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Citations:
    def __init__(self, templates: Iterable[str], store: Store) -> None:
        taken = {label for text in templates for label in re.findall(r"\[\^(c[0-9]+)\]", text)}
        self._free = (label for n in count(1) if (label := f"c{n}") not in taken)
        self._store = store
        self.labels: dict[Row, str] = {}
        self.views: dict[str, RowView] = {}

    def prepare(self, rows: Iterable[Row]) -> None:
        """Look up the rows of one answer together, before their markers are asked for."""
        self.views |= views_by_id(self._store, (row for row in rows if row.id not in self.views))

    def markers(self, rows: Iterable[Row]) -> str:
        """A reader may never look at a footnote, so conditions and marks follow the markers."""
        for row in (rows := dict.fromkeys(rows)):
            if row not in self.labels:
                self.labels[row] = next(self._free)
        caveats = dict.fromkeys(text for row in rows for text in self.views[row.id].caveats)
        said = "".join(f" *({markdown.escaped(text)})*" for text in caveats)
        return "".join(f"[^{self.labels[row]}]" for row in rows) + said

    def definitions(self, commits: Mapping[str, Commit] | None) -> str:
        """Without `commits`, nothing is said about them."""
        lines = []
        for row, label in self.labels.items():
            claim = without_anchors(row.claim)
            parts = [f"{markdown.code(claim.lines()[-1])} — {ids.timestamp(row.id)[:10]}"]
            parts.append(f"claim key {markdown.code(claim.key)}")
            if sources := ", ".join(filter(None, (_location(row, c) for c in claim.sources))):
                parts.append(f"source {sources}")
            if commits is not None:
                commit = commits.get(row.id)
                parts.append(f"commit {commit.id[:8]}" if commit else "not committed yet")
            lines.append(f"[^{label}]: {', '.join(parts)}\n")
        return "".join(lines)


def _location(row: Row, context: str) -> str | None:
    """A stamp such as `@src:cli` says who wrote the row, and is no place to look."""
    span = source_span(context)
    if span is None or span.source not in row.provenance.sources:
        return None
    shown = markdown.code(span.source + "".join(context.partition("#")[1:]))
    address = source_address(context)
    return f"[{shown}]({quote(address, safe='%/:?#@!$&+,;=~')})" if address else shown
