"""Writing the claims as canonical text."""

from pathlib import Path

from cave_git.app.base import Request, Result
from cave_git.app.source import Source
from cave_git.engine.export import export
from cave_git.errors import CaveError
from cave_git.git.repository import KNOWLEDGE
from cave_git.text import merge


class ExportResult(Result):
    """The output of export --json."""

    format = "cave-git.export"
    not_in_json = ("complete",)

    text: str
    complete: bool  # False if the ceiling left rows out


class Export(Request):
    tx: bool = False  # with ids
    current: bool = False  # only the latest row of each series

    def run(self, source: Source) -> ExportResult:
        text, complete = source.read_all(
            lambda store: export(store, tx=self.tx, current=self.current, ceiling=source.ceiling)
        )
        return ExportResult(text.decode(), complete)


def refuse_loss(out: Path, text: bytes) -> None:
    """Refuse to export a store that is behind over the text, which would erase a pull."""
    if out.name == KNOWLEDGE and out.exists() and merge.change(out.read_bytes(), text).removes:
        raise CaveError(
            f"{out} holds rows that this export lacks, so nothing was written",
            f"take them in with: cave-git sync --db STORE {out} --no-record,"
            " and export with --tx --max-sensitivity restricted",
        )
