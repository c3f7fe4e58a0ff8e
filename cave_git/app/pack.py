"""Folding segments into a few sealed files."""

from msgspec.structs import asdict

from cave_git.app.base import Data, Request, Result
from cave_git.app.source import Source
from cave_git.git import pack
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import PATHS
from cave_git.git.write_path import TypedLinesError


class PackFile(Data):
    path: str
    bytes: int


class PackResult(Result):
    """The output of pack --json."""

    format = "cave-git.pack"
    not_in_json = ("to_stage",)

    dry_run: bool
    folded: list[str]  # the files whose rows moved: deleted, or if knowledge.cave, emptied
    written: list[PackFile]
    left: list[str]  # the files that stay, since git would take their pack for a rename
    to_stage: str  # as arguments of git add


class Pack(Request):
    everything: bool = False  # also fold knowledge.cave and older packs
    max_bytes: int = pack.MAX_BYTES
    dry_run: bool = False

    def run(self, source: Source) -> PackResult:
        try:
            folded, sizes, left = pack.pack(source.repository, **asdict(self))
        except TypedLinesError as typed:
            from cave_git.repair.giving_ids import give_ids  # most texts have no typed lines

            give_ids(source.repository, typed.rows, quietly=source.may_hide)
            return self.run(source)
        written = [PackFile(*file) for file in sizes.items()]
        return PackResult(self.dry_run, folded, written, left, pasteable(source.repository, PATHS))
