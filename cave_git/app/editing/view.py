"""The knowledge as one open file sees it: what is committed, with every change laid over it."""

import re
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from cave_git.app.base import Request
from cave_git.app.editing import plain_files
from cave_git.app.editing.clone import Clone, Committed
from cave_git.app.editing.places import Span
from cave_git.gate.candidate import Stage
from cave_git.gate.unsaved import Unsaved
from cave_git.git.repository import NOTHING, Version, is_knowledge
from cave_git.git.settings import Settings
from cave_git.language import ids
from cave_git.language.parts import Kind, Part, parts
from cave_git.store.draft import Draft
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text.buffer import Buffer
from cave_git.text.snapshot import File, Snapshot

_ID_LINE = re.compile(rf"[ \t]*;@[ \t]+({ids.PATTERN})")
_UNSAVED = "unsaved"  # in place of a digest, which would take longer than all else


class View:
    """A file is known here by its name, which is its path from `root`.

    A file that `has_ids` is knowledge: its repository's or, with no `clone`, all there is. Any
    other `.cave` file is read as if it were added to the knowledge.
    """

    def __init__(
        self,
        root: Path,
        name: str,
        buffers: Mapping[Path, Buffer],
        clone: Clone | None,
        *,
        has_ids: bool,
    ) -> None:
        self.root, self.name, self.path = root, name, root / name
        self.clone, self.has_ids = clone, has_ids
        self.saved = clone.saved() if clone else None
        self.settings = self.saved.settings if self.saved else Settings()
        self.committed = clone.committed(self.saved) if clone and self.saved else _nothing()
        self._buffers = {
            path.relative_to(root).as_posix(): buffer
            for path, buffer in buffers.items()
            if path.is_relative_to(root)
        }
        unsaved = filter(is_knowledge, self._buffers) if clone else [name] if has_ids else []
        self.unsaved = {name: self._file(name) for name in unsaved}
        on_disk = self.saved.version if self.saved else NOTHING
        files = Snapshot(on_disk.files | self.unsaved)
        self.version = Version("the editor", files, on_disk.settings_file)
        self.store = Draft(self.committed.base, files, self.buffer)
        if not has_ids and name.lower().endswith(".cave"):
            plain_files.read(self.store, name, self.text.data, self.settings)

    @property
    def text(self) -> Buffer:
        return self.buffer(self.name)

    def buffer(self, name: str) -> Buffer:
        """Give the text of a file that is open, or that holds knowledge."""
        if name not in self._buffers:
            self._buffers[name] = Buffer(self.saved.version.files.text(name) if self.saved else b"")
        return self._buffers[name]

    def part_at(self, line: int, column: int) -> Part | None:
        """Find what the cursor is on, or right after."""
        found = parts(self.text.line(line))
        return next((part for part in found if part.start <= column <= part.end), None)

    def row_at(self, line: int) -> str | None:
        """Give the id of the row whose claim or id is on a line."""
        return self.rows_between(line, line + 1).get(line + bool(_id_in(self.text.line(line))))

    def rows_between(self, first: int, last: int) -> dict[int, str]:
        """Give the id of each claim on these lines, by line. A typed one has a stand-in."""
        above = enumerate(self.text.lines(first - 1, last - 1) if last > 1 else [], max(first, 2))
        found = {line: id for line, text in above if (id := _id_in(text))}
        return found | {line: id for line, id in self._typed.items() if first <= line <= last}

    def spans(self, ids: Collection[str], term: str | None = None) -> dict[str, Span]:
        """Place rows at their claims, or at a name or a verb in them. It is in order of id."""
        return {id: self.span(*at, term) for id, at in sorted(self.store.locate(ids).items())}

    def span(self, name: str, line: int, term: str | None = None) -> Span:
        found = [part for part in parts(self.buffer(name).line(line)) if part.kind != Kind.COMMENT]
        found = [part for part in found if part.term == term][:1] or found
        return Span(self.root / name, line, *((found[0].start, found[-1].end) if found else ()))

    @cached_property
    def is_saved(self) -> bool:
        """Whether the knowledge is as it is on disk. What is too slow for typing waits for this."""
        on_disk = self.saved.version.files if self.saved else Snapshot()
        return all(file.data == on_disk.text(name) for name, file in self.unsaved.items())

    @cached_property
    def candidate(self) -> Unsaved | None:
        """What the gate would judge. Outside a repository there is no gate."""
        if not (self.clone and self.saved):
            return None
        return Unsaved(
            self.clone.repository,
            Stage.STAGED,
            self.version,
            self.committed.versions,
            self.settings,
            Scratch(None, ExitStack()),
            self.saved.invariants,
            draft=self.store,
            committed=self.committed.stores,
            originals=partial(self.clone.originals, look=self.is_saved),
        )

    @cached_property
    def _typed(self) -> dict[int, str]:
        places = self.store.places
        typed = (id for id in self.store.added.rows if id in places)
        return {places[id][1]: id for id in typed if places[id][0] == self.name}

    def _file(self, name: str) -> File:
        data = self.buffer(name).data
        return File(_UNSAVED, lambda: data)


class AtCursor(Request):
    """A request about one position of a view's file."""

    line: int
    column: int


def _id_in(line: str) -> str | None:
    found = _ID_LINE.match(line)
    return found[1] if found else None


def _nothing() -> Committed:
    empty = Index(sqlite3.connect(":memory:", isolation_level=None), Snapshot())
    empty.build()
    return Committed([NOTHING], [], empty)
