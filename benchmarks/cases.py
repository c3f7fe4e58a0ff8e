"""What is measured, each against a yardstick that is taken beside it."""

import statistics
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple

from benchmarks import bare_load, corpus
from benchmarks.bench import CHANGE, LATER, Bench
from benchmarks.measure import Cost, measure

BOUND = "main/service-7 HAS owner: ?team"
TRANSITIVE = "?x NEEDS ?y, ?y NEEDS ?z => ?x NEEDS ?z"


class Result(NamedTuple):
    work: str
    cost: Cost
    yardstick: str
    seconds: float  # of the yardstick


def driver(bench: Bench) -> Iterator[Result]:
    if bench.layout != "single":
        return

    def sides() -> None:
        (bench.folder / "base").write_bytes(bench.text)
        for name in ("ours", "theirs"):
            (bench.folder / name).write_bytes(bench.text + corpus.text(CHANGE, name, LATER))

    union = measure(["git", "merge-file", "--union", "ours", "base", "theirs"], bench.folder, sides)
    cost = bench.time("merge-driver", "base", "ours", "theirs", "knowledge.cave", before=sides)
    yield Result("merge driver", cost, "merge-file", union.seconds)


def warm(bench: Bench) -> Iterator[Result]:
    def result(work: str, cost: Cost) -> Result:
        return Result(work, cost, "start", bench.start().seconds)

    def stage() -> None:
        bench.reset()
        bench.append("new")
        bench.git("add", "--all")

    yield result("query", bench.time("query", BOUND))
    yield result("add", bench.time("add", "-c", "main/service-7 HAS owner: team-0"))
    yield result("gate", bench.time("gate", before=stage))
    yield result("diff", bench.time("diff", before=stage))
    for name in ("one", "other"):
        bench.reset()
        bench.git("switch", "-C", name)
        bench.append(name)
        bench.commit()
    names = cycle(["one", "other"])
    switched = bench.time("query", BOUND, before=lambda: bench.git("switch", next(names)))
    yield result("query after a switch", switched)


def derive(bench: Bench) -> Iterator[Result]:
    rules = bench.folder / ".git/rules.cave"
    rules.write_text(TRANSITIVE)
    cost = bench.time("derive", str(rules), before=bench.reset)
    yield Result("derive", cost, "start", bench.start().seconds)
    bench.warm()
    yield Result("derive, nothing new", bench.time("derive"), "start", bench.start().seconds)


def whole(bench: Bench) -> Iterator[Result]:
    rebuild = bench.time("query", BOUND, before=bench.cool)
    (built,) = bench.folder.glob(".git/cave/*.db")
    runs = 3 if bench.rows <= 100_000 else 1
    bare = statistics.median(bare_load.seconds(built, bench.folder / "bare") for _ in range(runs))
    yield Result("rebuild", rebuild, "bare load", bare)
    for work in ("check", "export", "suggest-alias", "graph rank", "graph cluster"):
        yield Result(work, bench.time(*work.split()), "rebuild", rebuild.seconds)
    yield Result("fmt", bench.time("fmt"), "rebuild", rebuild.seconds)
    if bench.layout == "segments":
        packing = bench.time("pack", "--all", "--max-bytes=4000000", before=bench.reset)
        yield Result("pack --all", packing, "rebuild", rebuild.seconds)


def blame(bench: Bench) -> Iterator[Result]:
    if bench.layout == "single" and bench.rows > 100_000:
        return  # making this history would pipe 45 GB through git

    def only_the_store() -> None:
        bench.cool()
        bench.warm()

    bench.grow_by_commits()
    rebuild = bench.time("query", BOUND, before=bench.cool)
    cost = bench.time("blame", "?service HAS owner: team-7", before=only_the_store)
    yield Result("blame", cost, "rebuild", rebuild.seconds)


CASES: dict[str, Callable[[Bench], Iterator[Result]]] = {
    case.__name__: case for case in (driver, warm, derive, whole, blame)
}


def target(work: str, rows: int, layout: str) -> float | None:
    """The highest ratio that is aimed at, where there is an aim."""
    quick = {"query": 1.5, "add": 2, "gate": 3, "diff": 3, "query after a switch": 3}
    thorough = dict.fromkeys(["check", "export", "suggest-alias", "blame"], 1.0)
    graphs = dict.fromkeys(["graph rank", "graph cluster"], 3.0)
    return {
        10_000: {"derive": 15, "derive, nothing new": 2},
        100_000: {"merge driver": 1, "rebuild": 2.5, **quick, **thorough, **graphs},
        1_000_000: {"merge driver": 0.5, **(quick if layout == "segments" else {})},
    }.get(rows, {}).get(work)
