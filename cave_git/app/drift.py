"""Checking the files that beliefs cite, and confirming beliefs whose evidence has changed."""

from collections import Counter
from collections.abc import Collection, Sequence

from cave_git.app.append import Append
from cave_git.app.base import Request, Result
from cave_git.app.paths import from_top
from cave_git.app.results.evidence import CitingBelief, Evidence
from cave_git.app.results.marks import BUT_DRIFT
from cave_git.app.results.rows import views
from cave_git.app.source import Source
from cave_git.engine.append import Appended
from cave_git.engine.query import lookup
from cave_git.errors import CaveError, InputError
from cave_git.evidence import beliefs, confirm
from cave_git.evidence.beliefs import Checked
from cave_git.evidence.citations import Citation, citation, cite
from cave_git.evidence.states import State
from cave_git.evidence.tracker import Tracker, tracking
from cave_git.store.store import Store
from cave_git.text.graph import Row


class DriftResult(Result):
    """The output of drift --json."""

    format = "cave-git.drift"

    counts: dict[State, int]  # the number of beliefs in each state that has any
    beliefs: list[CitingBelief]  # by the path and the lines that they cite

    @property
    def drifted(self) -> list[CitingBelief]:
        """The beliefs whose evidence is changed or missing."""
        return [belief for belief in self.beliefs if belief.state.is_drift]

    @property
    def failed(self) -> bool:
        return bool(self.drifted)


class Drift(Request):
    """Every current belief that cites a file, or one of these files or folders, with its state."""

    paths: Sequence[str] = ()

    def run(self, source: Source) -> DriftResult:
        require_files(source)
        return source.read(lambda store: self.read(source, store))

    def read(self, source: Source, store: Store) -> DriftResult:
        within = [from_top(source.repository, path) for path in self.paths] or ["."]
        with tracking(source.repository, source.version()) as tracker:
            found = sorted(beliefs.check(store, tracker, within), key=_by_place)
        counts = Counter(belief.state for belief in found)
        return DriftResult({s: counts[s] for s in State if s in counts}, citing(store, found))


class Confirm(Append):
    """Says that beliefs are still true, and anchors them where their evidence is now."""

    targets: Sequence[str] = ()  # ids or claims
    moved: bool = False  # every belief whose evidence has only moved
    at: str | None = None  # the lines to cite instead, as PATH#L1-L2
    actor: str = "cli"

    def insert(self, source: Source, store: Store) -> Appended:
        require_files(source)
        visible, at = source.visible(store), self._place(source)
        places: dict[Row, dict[str, Citation]] = {}
        problems = []
        with tracking(source.repository, source.version()) as tracker:
            for belief in beliefs.check(visible, tracker) if self.moved else ():
                is_open = store.vocabulary.canonical(belief.row.claim) == belief.row.claim
                if belief.state is State.MOVED and is_open:
                    places[belief.row] = confirm.present_places(belief)
            for belief in _named(visible, tracker, self.targets):
                try:
                    if at or not confirm.is_anchored_in_place(belief):
                        places[belief.row] = confirm.present_places(belief, at)
                except CaveError as error:
                    problems.append(error.problem())
            if problems:
                raise InputError(problems)
            return confirm.confirm(
                store, tracker.files, places, actor=self.actor, dry_run=self.dry_run
            )

    def _place(self, source: Source) -> Citation | None:
        if self.at is None:
            return None
        path, mark, lines = self.at.removeprefix("@").removeprefix("src:").partition("#")
        typed = citation(f"src:{from_top(source.repository, path)}{mark}{lines}")
        if typed is None:
            message = f"{self.at} is not a file of the repository, or lines of one"
            raise CaveError(message, "write it as src/client.py#L40-L44", code="bad-citation")
        return cite(typed.path, typed.lines)


def citing(store: Store, found: Collection[Checked]) -> list[CitingBelief]:
    rows = views(store, [belief.row for belief in found], BUT_DRIFT)
    return [
        CitingBelief(row, belief.state, list(map(Evidence.of, belief.evidence)))
        for row, belief in zip(rows, found, strict=True)
    ]


def _by_place(belief: Checked) -> tuple[str, int]:
    cited = belief.evidence[0].citation
    return cited.path, cited.lines.start if cited.lines else -1


def _named(store: Store, tracker: Tracker, targets: Sequence[str]) -> list[Checked]:
    named = {target: lookup.rows(store, target) for target in targets}
    ids = [row.id for rows in named.values() for row in rows]
    believed = {row.id: row for row in store.rows(id=ids, among="believed")}
    checked = {one.row.id: one for one in beliefs.checked(store, tracker, believed.values())}
    for target, rows in named.items():
        if not any(row.id in believed for row in rows):
            hint = "list the drift again: a confirmed claim has a new id"
            raise CaveError(f"{target} is not a current belief", hint, code="not-current")
        if not (citing := [row for row in rows if row.id in checked]):
            hint = "state it again with a source, such as @src:src/client.py#L40-L44"
            message = f"{target} cites no file of the repository"
            raise CaveError(message, hint, code="cites-no-file")
        if len(citing) > 1:
            message = f"{target} is believed in {len(citing)} series: {lookup.choices(citing)}"
            raise CaveError(message, "name one by its id", code="ambiguous-claim")
    return list(checked.values())


def require_files(source: Source) -> None:
    if not source.has_revisions:
        message = "a SQLite store has no files to compare its claims with"
        raise CaveError(message, "ask this of a repository", code="no-files")
