"""The tools that only read. Each is given a narrowed store, and so can tell of nothing above it."""

from typing import Annotated, Literal

from pydantic import Field

from cave_git.engine import export
from cave_git.engine.query import about, answers
from cave_git.engine.search import ranking
from cave_git.engine.shapes import health
from cave_git.errors import CaveError
from cave_git.git import changes
from cave_git.git.knowledge import Knowledge
from cave_git.history.review import review
from cave_git.language.query import parse_query
from cave_git.language.sensitivity import parse_level
from cave_git.mcp.tool import LIMIT, Scope, Tool, explained, line, listing
from cave_git.render import review_markdown
from cave_git.wording import count

Limit = Annotated[int, Field(ge=1, le=100_000, description="The most results to return.")]


class _Lookup(Tool):
    aliases: bool = False
    """Let a name match its aliases."""
    resolve: bool = False
    """Where sources disagree, keep only the winner."""
    limit: Limit = LIMIT


class Query(_Lookup):
    """Find current beliefs by pattern. Each match is its variables, then its rows with their ids.

    ?service HAS owner: ?team
    shop NEEDS+ ?x, ?x HAS latency: ?ms, ?ms > 200ms    (VERB+ is transitive; commas join)
    ?x CAUSE outage, then on a new line: WHERE conf >= 70%
    """

    pattern: str
    all: bool = False
    """Match superseded and retracted rows too."""
    as_of: str | None = None
    """Answer from what was recorded by this date, time or id."""
    at: str | None = None
    """Match only claims that hold at this time."""
    cursor: str | None = None
    """Go on from where an earlier call stopped."""

    def run(self, scope: Scope) -> str:
        parsed, how = parse_query(self.pattern), self.model_dump(exclude={"pattern", "all"})
        page = scope.read(lambda store: answers.query(store, parsed, history=self.all, **how))
        lines = [_match(match) for match in page.matches] or ["no matches"]
        return "\n".join(lines + [f"… and more; pass cursor {page.next}"] * page.more)


class About(_Lookup):
    """List all that is currently believed about one entity, as subject or as object."""

    entity: str
    """Its exact name. cave_search finds names."""

    def run(self, scope: Scope) -> str:
        how = {"aliases": self.aliases, "resolve": self.resolve}
        rows = scope.read(lambda store: about.about(store, self.entity, **how))
        return listing(map(line, rows), self.limit)


class Neighbors(_Lookup):
    """List the relations around an entity, in both directions, nearest first."""

    entity: str
    depth: Annotated[int, Field(ge=1, le=10)] = 1
    """How many relations to follow."""

    def run(self, scope: Scope) -> str:
        how = {"aliases": self.aliases, "resolve": self.resolve}
        rows = scope.read(lambda store: [*about.neighbours(store, self.entity, self.depth, **how)])
        return listing(map(line, rows), self.limit)


class Search(Tool):
    """Find the current beliefs that hold all of some words, in names, values or comments."""

    query: str
    """Plain words, with no operators."""
    limit: Limit = ranking.LIMIT

    def run(self, scope: Scope) -> str:
        hits, total = scope.read(lambda store: ranking.search(store, self.query, limit=self.limit))
        lines = [line(hit.row) for hit in hits] or ["no matches"]
        if total > len(hits):
            lines.append(f"… and {total - len(hits):,} more; raise limit")
        return "\n".join(lines)


class Check(Tool):
    """List the entities that break an EXPECTS shape, and the uncertain beliefs worth a review."""

    limit: Limit = LIMIT

    def run(self, scope: Scope) -> str:
        report = scope.read(health.check)
        violations = (violation.problem()._replace(hint=None) for violation in report.violations)
        return "\n".join(
            [
                f"{count(len(report.violations), 'violation')}:",
                listing(map(explained, violations), self.limit),
                "believed at 30% to 70%:",
                listing(map(line, report.review.rows), self.limit),
            ]
        )


class Export(Tool):
    """Return the knowledge as CAVE text. It can be long: prefer cave_query and cave_about."""

    current: bool = False
    """Only the latest row of each series."""
    tx: bool = False
    """Write each row's id above it."""
    max_sensitivity: Literal["public", "internal", "confidential", "restricted"] | None = None
    """The default is internal, or the server's limit if that is lower."""
    limit: Annotated[int, Field(ge=1, description="The most lines to return.")] = 2000

    def run(self, scope: Scope) -> str:
        ceiling = parse_level(self.max_sensitivity or "internal")
        if self.max_sensitivity and ceiling > scope.ceiling:
            raise CaveError(f"this server shows nothing above {scope.ceiling}")
        how = {"tx": self.tx, "current": self.current}
        text, _ = scope.read(lambda store: export.export(store, ceiling=ceiling, **how))
        return listing(text.decode().split("\n")[:-1], self.limit)


class Diff(Tool):
    """Review what changed in belief, as the person who reads the pull request will see it."""

    revisions: str | None = None
    """A..B or A...B, or one revision to compare the work tree with. The default is HEAD."""

    def run(self, scope: Scope) -> str:
        assert isinstance(scope.source, Knowledge)  # it is not served over a store
        repository = scope.source.repository
        versions = changes.endpoints(repository, *filter(None, [self.revisions]))
        return review_markdown.markdown(review(repository, *versions, ceiling=scope.ceiling))


def _match(match: answers.Match) -> str:
    bindings = "  ".join(f"?{name} = {value}" for name, value in match.bindings.items())
    then = [f"at that time: {match.at.text}"] if match.at else []
    return "\n  ".join(filter(None, [bindings, *map(line, match.rows), *then])) or "yes"
