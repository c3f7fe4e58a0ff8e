"""Every page of a static site, read in one transaction."""

from dataclasses import replace
from typing import NamedTuple

from cave_git import progress
from cave_git.app.base import Request, Result
from cave_git.app.pages.catalogue import Catalogue, Frame
from cave_git.app.pages.entity import Profile, profiles
from cave_git.app.pages.health import Checkup, HealthPage
from cave_git.app.pages.history import Changes, ChangesPage
from cave_git.app.pages.overview import Home, HomePage, NamesPage
from cave_git.app.pages.table import Table, TablePage
from cave_git.app.source import Source
from cave_git.history import branches
from cave_git.language import ids
from cave_git.store.store import Store

_LISTED = 200  # of the newest, the oldest and the least certain rows


class SiteResult(Result):
    """The output of site --json."""

    format = "cave-git.site"

    out: str
    commit: str | None  # null for a SQLite store, or a work tree with changes to the knowledge
    max_sensitivity: str
    entities: int
    types: int
    files: int


class Contents(NamedTuple):
    frame: Frame
    home: Home
    health: Checkup
    changes: Changes
    names: dict[str, list[str]]
    tables: list[Table]
    profiles: list[Profile]


class ReadSite(Request):
    """The contents depend on the commit alone: not on the clock, nor on the name it goes by."""

    branch: str | None = None  # that edits go to, if not the default one

    def run(self, source: Source) -> Contents:
        source = _committed(source).pinned()
        if source.has_revisions:
            _ = source.version().settings  # bad ones raise, rather than cost the site its links
        return source.read(lambda store: self._read(Catalogue(source, store, _now(source, store))))

    @progress.stage("reading the catalogue")
    def _read(self, catalogue: Catalogue) -> Contents:
        frame = catalogue.frame()
        if frame.host and self.branch:
            frame = frame._replace(host=replace(frame.host, branch=self.branch))
        pages = {name: name for name in frame.entities.names} | frame.entities.renamed
        return Contents(
            frame,
            HomePage(limit=_LISTED).read(catalogue),
            HealthPage(limit=_LISTED).read(catalogue),
            ChangesPage(limit=_LISTED).read(catalogue),
            NamesPage(limit=_LISTED).read(catalogue),
            [TablePage(type, limit=_LISTED).read(catalogue) for type in frame.entities.instances],
            list(profiles(catalogue, pages, None)),
        )


def _committed(source: Source) -> Source:
    """A work tree whose knowledge and settings are those of HEAD is shown as that commit."""
    if not source.has_revisions or source.revision is not None:
        return source
    tree, head = source.version(), source.repository.head()
    settings = {file and file.digest for file in (tree.settings_file, head.settings_file)}
    is_same = head.commit and len(settings) == 1 and not tree.files.changed(head.files)
    return source.at(head.commit) if is_same else source


def _now(source: Source, store: Store) -> int:
    """The time of the commit, or that of the newest row if it is later."""
    newest = store.newest()
    times = [ids.milliseconds(newest) if newest else 0]
    if source.has_revisions and (commit := source.version().commit):
        times.append(branches.time(source.repository, commit))
    return max(times)
