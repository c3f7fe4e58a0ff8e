"""The first page, the list of all entities, and the summary that /api/overview gives."""

from typing import NamedTuple

from cave_git.app.base import Data
from cave_git.app.check import CheckResult
from cave_git.app.pages import health, history
from cave_git.app.pages.catalogue import Catalogue, Page, remembered
from cave_git.app.pages.faults import Fault, all_faults
from cave_git.app.pages.history import Changes, ChangesPage
from cave_git.app.results.beliefs import Beliefs

_NEWEST = 10  # changes on the first page


class Named(Data):
    name: str
    members: int


class Names(Data):
    items: list[Named]
    total: int


class Health(Data):
    report: CheckResult  # with its stale and review lists cut at the limit
    stale_total: int
    review_total: int


class Overview(Data):
    health: Health
    contradictions: list[Beliefs]  # for each fact its rivals, the winner first
    contradicted: int
    types: Names
    topics: Names
    newest: Beliefs


class Home(NamedTuple):
    beliefs: int
    faults: list[Fault]
    owners: list[Named]
    topics: list[Named]
    changes: Changes


class HomePage(Page):
    def read(self, catalogue: Catalogue) -> Home:
        return Home(
            _belief_count(catalogue),
            all_faults(catalogue),
            _largest({owner: len(names) for owner, names in catalogue.index().owned.items()}),
            _groups(catalogue, "CONTAINS", inward=False),
            ChangesPage(limit=_NEWEST).read(catalogue),
        )


class NamesPage(Page):
    """Every entity, under its type."""

    def read(self, catalogue: Catalogue) -> dict[str, list[str]]:
        return _by_type(catalogue)


class OverviewPage(Page):
    def read(self, catalogue: Catalogue) -> Overview:
        report, disputes = health.report(catalogue, self.limit), catalogue.disputes().all
        types = _groups(catalogue, "IS", inward=True)
        topics = _groups(catalogue, "CONTAINS", inward=False)
        return Overview(
            Health(report, report.stale_total, report.review_total),
            [catalogue.beliefs(dispute.rows) for dispute in disputes[: self.limit]],
            len(disputes),
            Names(types[: self.limit], len(types)),
            Names(topics[: self.limit], len(topics)),
            history.newest(catalogue, self.limit),
        )


@remembered
def _by_type(catalogue: Catalogue) -> dict[str, list[str]]:
    return catalogue.index().by_type(catalogue.index().names)


@remembered
def _belief_count(catalogue: Catalogue) -> int:
    return catalogue.store.count(among="believed", machinery=False)


@remembered
def _groups(catalogue: Catalogue, verb: str, *, inward: bool) -> list[Named]:
    """The entities at one end of a verb, by how many are at the other."""
    index = catalogue.index()
    links = index.inward if inward else index.outward
    return _largest({name: len(verbs[verb]) for name, verbs in links.items() if verb in verbs})


def _largest(sizes: dict[str, int]) -> list[Named]:
    return [Named(*pair) for pair in sorted(sizes.items(), key=lambda pair: (-pair[1], pair[0]))]
