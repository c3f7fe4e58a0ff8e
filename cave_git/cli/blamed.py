"""Rows beside the commits that brought them, the same way for `log` and `blame`."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cave_git.app.records import Json, records
from cave_git.cli import output
from cave_git.cli.appended import labelled
from cave_git.engine.lineage import Standing, standings
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import PATHS
from cave_git.history.blame import Commit, blame
from cave_git.history.log import Chosen
from cave_git.language import ids
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row

_AUTHOR = 24  # characters


class _Entry(NamedTuple):
    row: Row
    standing: Standing
    commit: Commit | None


def argument(lines: Sequence[str]) -> str | None:
    """What to look for. Git's commands of these names take the file, which here means all."""
    text = "\n".join(lines)
    return None if not text or text.removeprefix("./").rstrip("/") in PATHS else text


def run(
    name: str, source: Source, choose: Callable[[Store], Chosen], *, grouped: bool, as_json: bool
) -> None:
    """`grouped` sets off each series of several rows with blank lines."""

    def read(store: Store) -> tuple[list[_Entry], bool, dict[str, Json]]:
        rows, complete = choose(store)
        standing, commits = standings(store, rows), {}
        if isinstance(source, Knowledge):
            commits = blame(source.repository, source.version(), rows, store.vocabulary)
        entries = [_Entry(row, standing[row.id], commits.get(row.id)) for row in rows]
        return entries, complete, records(store, rows) if as_json else {}

    entries, complete, by_id = source.read(read)
    if as_json:
        rows = [
            {"row": by_id[row.id], "standing": standing, "commit": commit and commit._asdict()}
            for row, standing, commit in entries
        ]
        output.as_json(output.versioned(name, rows=rows, complete=complete))
    elif entries:
        _show(entries, in_git=isinstance(source, Knowledge), grouped=grouped)
    else:
        output.note("no matches")
    if not complete:
        output.note(f"note: these are the newest {output.count(len(entries), 'row')}; see --limit")
    if any(commit and commit.boundary for _, _, commit in entries):
        output.note(
            "note: rows at ^ may be older: this clone is shallow; run: git fetch --unshallow"
        )


def _show(entries: list[_Entry], *, in_git: bool, grouped: bool) -> None:
    origins = [_origin(entry) if in_git else ids.timestamp(entry.row.id)[:10] for entry in entries]
    width = max(map(len, origins))
    keys = [entry.row.claim.key for entry in entries]
    lengths = Counter(keys)
    lines = []
    for n, (row, standing, _) in enumerate(entries):
        pair = keys[n - 1 : n + 1]
        if grouped and len(set(pair)) > 1 and any(lengths[key] > 1 for key in pair):
            lines.append("")
        mark = f"  ({standing})" if standing != Standing.CURRENT and row.claim.conf else ""
        lines.append(f"{origins[n]:<{width}}  {labelled(row)}{mark}")
    output.say("\n".join(lines))


def _origin(entry: _Entry) -> str:
    if (commit := entry.commit) is None:
        return "not committed"
    name = f"^{commit.id[:7]}" if commit.boundary else commit.id[:8]
    return f"{name} {commit.date[:10]} {commit.author[:_AUTHOR]}"
