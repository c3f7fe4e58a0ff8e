"""Footnotes: a marker for each row that a report uses, and its definition."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from urllib.parse import quote

from cave_git.app.log import Commit
from cave_git.app.report import markdown
from cave_git.language import ids
from cave_git.language.provenance import source_address, source_span
from cave_git.text.graph import Row


class Citations:
    def __init__(self, templates: Iterable[str]) -> None:
        taken = {label for text in templates for label in re.findall(r"\[\^(c[0-9]+)\]", text)}
        self._free = (label for n in count(1) if (label := f"c{n}") not in taken)
        self.labels: dict[Row, str] = {}

    def markers(self, rows: Iterable[Row]) -> str:
        for row in (rows := dict.fromkeys(rows)):
            if row not in self.labels:
                self.labels[row] = next(self._free)
        return "".join(f"[^{self.labels[row]}]" for row in rows)

    def definitions(self, commits: Mapping[str, Commit] | None) -> str:
        """Without `commits`, nothing is said about them."""
        lines = []
        for row, label in self.labels.items():
            claim = row.claim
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
