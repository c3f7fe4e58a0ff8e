"""A file to extract claims from, and the row that says which text of it was last ingested."""

from typing import NamedTuple

from cave_git.evidence.citations import cite
from cave_git.evidence.text import Text
from cave_git.language.claim import Claim
from cave_git.store.store import Store
from cave_git.text.series import INGEST_DIGEST

ACTOR = "ingest"
BOOKKEEPER = "src:cave-ingest"

#: A source in a folder of one of these names would be ranked as that actor.
_ACTORS = ("cli", "agent", "action", "rule", "connect", "automation", ACTOR)


class Document(NamedTuple):
    path: str
    text: Text

    def context(self, lines: range | None = None) -> str:
        """The context that cites the file, or lines of it."""
        is_ambiguous = self.path.partition("/")[0] in _ACTORS
        return cite(f"./{self.path}" if is_ambiguous else self.path, lines).context

    @property
    def digest_claim(self) -> Claim:
        subject = f"{ACTOR}/{cite(self.path, None).context.removeprefix('src:')}".replace(
            ":", "%3A"
        )
        digest = self.text.digest(None)
        return Claim(subject, "HAS", attribute=INGEST_DIGEST, value=digest, contexts=(BOOKKEEPER,))

    def is_ingested(self, store: Store) -> bool:
        wanted = self.digest_claim
        rows = store.rows(key=wanted.key, among="believed")
        return any(row.claim.value == wanted.value for row in rows)
