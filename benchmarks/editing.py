"""Editing by hand and by entity: a typed line, a misspelt name, and a rename."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.result import BOUND, Result, against_start

TARGETS = {"query beside a typed line": 1.5, "add of a misspelt name": 2}


def editing(bench: Bench) -> Iterator[Result]:
    def fresh() -> None:
        bench.reset()
        bench.warm()

    def typed() -> None:
        bench.reset()
        with (bench.folder / "knowledge.cave").open("a") as file:
            file.write("main/service-7 HAS owner: team-0 @src:hand\n")
        bench.warm()

    misspelt = "main/servce-7 USES pakage-12"
    yield against_start(bench, "query beside a typed line", "query", BOUND, before=typed)
    yield against_start(bench, "add of a misspelt name", "add", "-c", misspelt, before=fresh)
    yield against_start(bench, "rename", "rename", "main/service-7", "pay", before=fresh)
