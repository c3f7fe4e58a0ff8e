"""The views as JSON."""

from cave_git.app.base import Result
from cave_git.app.pages.entity import Entity, Topic
from cave_git.app.pages.history import History
from cave_git.app.pages.overview import Overview
from cave_git.app.pages.search import Hits
from cave_git.app.why import Lineage


class PageResult(Result):
    """An answer of serve under /api/: one view, or an error. /api/review answers as diff.json."""

    format = "cave-git.serve"

    overview: Overview | None = None
    entity: Entity | None = None
    topic: Topic | None = None
    history: History | None = None
    lineage: Lineage | None = None
    search: Hits | None = None
    error: str | None = None
