"""Turns a damaged work tree into one that has lost nothing. Decides only; git/repair.py acts.

Every row of the past comes back as it was. Rows are then appended until the current beliefs are
those of the damaged text: what its editor meant stands, and is now a part of history.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from cave_git.errors import Problem, note, refuse
from cave_git.language import typos
from cave_git.language.claim import GROUPED
from cave_git.language.ids import Minter, short
from cave_git.repair.id_conflicts import Fork, forks
from cave_git.repair.lenient_reader import graph_of, is_typed
from cave_git.repair.lost_rows import Damage, Past
from cave_git.text import writer
from cave_git.text.graph import Edge, Graph, Row
from cave_git.text.intake import Intake
from cave_git.text.series import latest
from cave_git.text.snapshot import Snapshot

_REASON = "taken out of the text by hand"


class Action(StrEnum):
    RESTORED = "restored"  # a row is back, or has its own content again
    RELINKED = "relinked"  # a line is back under a row
    ADOPTED = "adopted"  # a line without an id got one
    APPENDED = "appended"  # another content of an id has an id of its own
    RETRACTED = "retracted"
    REASSERTED = "reasserted"  # a belief that the text held is current again


class RowRepair(NamedTuple):
    action: Action
    row: Row
    of: str | None = None  # the row that a new one takes after


class Mended(NamedTuple):
    files: dict[str, bytes]  # only those that change, the one with new rows first
    conflicted: list[str]
    steps: list[RowRepair]
    notes: list[Problem]


def mend(snapshot: Snapshot, past: Past, target: Callable[[], str]) -> Mended:
    """`target` gives the path that takes new rows. Raises InputError rather than guess."""
    damage = Damage(snapshot, past)
    mending = _Mending(damage, past)
    files = {
        path: text
        for path, text in mending.texts(target)
        if (snapshot[path].data != text if path in snapshot else text)
    }
    return Mended(files, damage.conflicted, mending.steps, damage.notes)


class _Mending:
    def __init__(self, damage: Damage, past: Past) -> None:
        self.steps: list[RowRepair] = []
        self._damage = damage
        known = graph_of(s for s in chain(damage.there(), damage.here()) if not is_typed(s.row.id))
        self._vocabulary = known.vocabulary()
        self._mint = Minter(max(known.rows, default=None))
        found = forks(damage, past, self._vocabulary)
        self._kept = {fork.kept.id: fork.kept for fork in found}
        self._check({row for fork in found for row in fork.typed})
        self._adopt()
        self._files = {path: graph_of(stated) for path, stated in damage.files.items()}
        self._new = Graph()  # for the file that takes new rows
        self._text = graph_of(damage.here())
        self._children = self._text.children()
        self._rows = known.rows | self._text.rows | self._kept
        #: The series that may need a row, and the time at which each new row counts as written.
        self._series = {self._spelled(self._rows[id]).claim.key for id in damage.deleted}
        self._dated: dict[str, str] = {}
        withdrawn = damage.deleted | {fork.kept.id for fork in found if fork.is_edit}
        self._restore(withdrawn)
        self._append(found, known)
        self._settle(withdrawn)

    def texts(self, target: Callable[[], str]) -> Iterator[tuple[str, bytes]]:
        """Each file in its layout. It keeps its own spelling of a row, and states what it cites."""
        graphs = self._files
        if self._new:
            path = target()
            graphs = {path: Graph(), **graphs}  # so that it comes first
            graphs[path].extend(self._new)
        for path, graph in graphs.items():
            ends = (id for edge in graph.edges for id in (edge.parent, edge.child))
            graph.rows = {id: self._rows[id] for id in ends} | graph.rows
            graph.rows |= {id: row for id, row in self._kept.items() if id in graph.rows}
            graph.respell(graph.vocabulary())
            yield path, writer.write(graph)

    def _check(self, typed: set[Row]) -> None:
        """What was typed over a row is held to what `add` accepts."""
        for path, file in self._damage.files.items():
            for _, _, statement in (s for s in file if typed and self._spelled(s.row) in typed):
                found = typos.find(statement.body, statement.claim)
                self._damage.notes += [statement.placed(typo, path) for typo in found]

    def _adopt(self) -> None:
        intake = Intake(self._vocabulary, self._mint, actor="cli")
        names: dict[str, str] = {}
        files = self._damage.files
        for path, file in files.items():
            typed = {s.row.id: s.statement for s in file if is_typed(s.row.id)}
            names |= {name: intake.admit(path, typed[name]) or "" for name in sorted(typed)}
        self._damage.notes += intake.problems
        refuse(self._damage.notes)
        rows = intake.graph.rows
        for path, file in files.items() if names else ():
            renamed = (one.renamed(names) for one in file)
            files[path] = [one._replace(row=rows.get(one.row.id, one.row)) for one in renamed]
        self.steps += [RowRepair(Action.ADOPTED, row) for row in rows.values()]

    def _restore(self, withdrawn: set[str]) -> None:
        """A file that lost something is made whole. Of earlier versions, only the lost returns."""
        back = Graph()
        for path, stated in self._damage.missing.items():
            had = graph_of(stated)
            ids, edges = had.rows.keys() - self._text.rows.keys(), had.edges - self._text.edges
            lost = Graph({id: had.rows[id] for id in ids - back.rows.keys()}, edges - back.edges)
            if path is None:
                self._new.extend(lost)
            elif ids or edges:
                self._files.setdefault(path, Graph()).extend(had)
            back.extend(lost)
        restored = withdrawn | back.rows.keys()
        relinked = {edge.parent for edge in back.edges if restored.isdisjoint(edge)}
        self.steps += [RowRepair(Action.RESTORED, self._rows[id]) for id in sorted(restored)]
        self.steps += [RowRepair(Action.RELINKED, self._rows[id]) for id in sorted(relinked)]

    def _append(self, found: list[Fork], known: Graph) -> None:
        """A claim whose qualifiers were edited or deleted is stated again with those it has now."""
        versions = {fork.kept.id: fork.others for fork in found if fork.others}
        copies = {row for fork in found if not fork.is_edit for row in fork.typed}
        self._series |= {fork.kept.claim.key for fork in found}
        homes = known.homes()
        deleted = self._damage.deleted
        pending = [*versions, *deleted]
        while pending:
            home = homes.get(pending.pop())
            if home is None or home.role == GROUPED or home.parent in versions:
                continue
            if home.parent not in deleted:
                versions[home.parent] = [self._spelled(self._rows[home.parent])]
                pending.append(home.parent)
        successors: dict[str, list[str]] = defaultdict(list)
        for row in chain.from_iterable(versions[id] for id in sorted(versions)):
            new = self._add(Action.APPENDED, row)
            successors[row.id].append(new)
            self._series.add(self._rows[new].claim.key)
            self._dated[new] = new if row in copies else row.id
        for id, news in successors.items():
            for edge in self._children.get(id, ()):
                child = successors.get(edge.child, [edge.child])[-1] if edge.child > id else None
                self._new.edges |= {Edge(new, edge.role, child or edge.child) for new in news}
            if (home := homes.get(id)) and home.parent not in successors and home.role == GROUPED:
                self._new.edges |= {home._replace(child=new) for new in news}

    def _settle(self, withdrawn: set[str]) -> None:
        """Make current what would be current if the text had stayed as it was left."""
        spelled = map(self._spelled, self._rows.values()) if self._series else ()
        rows = [row for row in spelled if row.claim.key in self._series]
        standing = (row for row in rows if row.id not in withdrawn)
        as_written = sorted(standing, key=lambda row: (self._dated.get(row.id, row.id), row.id))
        meant = {row.claim.key: row for row in as_written}
        children = Graph(edges=self._new.edges).children() | self._children
        for key, current in latest(rows).items():
            wanted = meant.get(key)
            wanted = wanted if wanted and wanted.claim.conf > 0 else None
            if wanted.claim == current.claim if wanted else current.claim.conf == 0:
                continue
            if self._vocabulary.canonical(current.claim) != current.claim:
                self._damage.notes.append(_cannot_replace(current))
            elif wanted is None:
                claim = current.claim._replace(conf=0.0, comment=_REASON)
                self._add(Action.RETRACTED, Row(current.id, claim))
            else:
                new = self._add(Action.REASSERTED, wanted)
                self._new.edges |= {e._replace(parent=new) for e in children.get(wanted.id, ())}

    def _add(self, action: Action, row: Row) -> str:
        new = self._spelled(row._replace(id=self._mint()))
        self._rows[new.id] = self._new.rows[new.id] = new
        self.steps.append(RowRepair(action, new, row.id))
        return new.id

    def _spelled(self, row: Row) -> Row:
        return row.spelled(self._vocabulary)


def _cannot_replace(row: Row) -> Problem:
    reason = "its verb has been respelled, so no row can replace it"
    hint = f"mark it instead: cave-git judge {short(row.id)} --status rejected"
    return note(f"{row.claim.fact} stays current: {reason}", hint, code="verb-respelled")
