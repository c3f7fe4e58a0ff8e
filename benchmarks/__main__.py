"""Prints one Markdown table: python -m benchmarks --help"""

import compileall
import os
import tempfile
from pathlib import Path

import click

import cave_git
from benchmarks import corpus
from benchmarks.bench import Bench
from benchmarks.cases import CASES, target
from benchmarks.result import Result
from cave_git.git.settings import LAYOUTS

GROWTH = 12  # times the time, for ten times the claims
MEGABYTES = 500


@click.command()
@click.option("--rows", "sizes", multiple=True, default=[10_000, 100_000, 1_000_000], type=int)
@click.option("--layout", "layouts", multiple=True, default=LAYOUTS, type=click.Choice(LAYOUTS))
@click.option("--case", "cases", multiple=True, default=list(CASES), type=click.Choice(list(CASES)))
@click.option("--vectors", type=Path, metavar="FOLDER", help="Keep embeddings here between runs.")
def main(sizes: list[int], layouts: list[str], cases: list[str], vectors: Path | None) -> None:
    """The first three options can be repeated. A figure that misses its target is in bold."""
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    compileall.compile_dir(cave_git.__path__[0], quiet=1)  # as installing a wheel does
    print("| Work | Claims | Layout | Seconds | MB | Yardstick | Ratio | Target | Growth |")
    print("|---|--:|---|--:|--:|---|--:|--:|--:|")
    times: dict[tuple[str, int, str], float] = {}
    for layout in layouts:
        for rows in sizes:
            with tempfile.TemporaryDirectory() as temporary:
                bench = Bench(Path(temporary, "repo"), rows, layout, corpus.text(rows), vectors)
                bench.create()
                for case in cases:
                    for result in CASES[case](bench):
                        times[result.work, rows, layout] = result.cost.seconds
                        smaller = times.get((result.work, rows // 10, layout))
                        print(_line(result, bench, smaller), flush=True)
                    bench.reset()


def _line(result: Result, bench: Bench, smaller: float | None) -> str:
    seconds, megabytes = result.cost
    aim = target(result.work, bench.rows, bench.layout)
    cells = [
        *(result.work, f"{bench.rows:,}", bench.layout, f"{seconds:.2f}"),
        _judged(megabytes, MEGABYTES, ".0f"),
        f"{result.yardstick} {result.seconds:.2f} s",
        _judged(seconds / result.seconds, aim, ".2f"),
        f"{aim:g}" if aim else "",
        _judged(seconds / smaller, GROWTH, ".1f") if smaller else "",
    ]
    return f"| {' | '.join(cells)} |"


def _judged(figure: float, most: float | None, style: str) -> str:
    return f"**{figure:{style}}**" if most and figure > most else f"{figure:{style}}"


main()
