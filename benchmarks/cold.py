"""What a new clone, a new work tree and a CI job pay, against Oxigraph on the same claims."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from benchmarks import corpus, oxigraph
from benchmarks.bench import CAVE_GIT, LATER, Bench
from benchmarks.measure import measure
from benchmarks.result import BOUND, Result, against_start

ANSWERS = 25_000
PEER = [sys.executable, oxigraph.__file__]


def cold(bench: Bench) -> Iterator[Result]:
    triples, store = bench.folder / ".git/claims.nt", bench.folder / ".git/oxigraph"
    oxigraph.write_triples(bench.text, triples)
    loading = [*PEER, "load", store, triples]
    load = measure(loading, bench.folder, lambda: shutil.rmtree(store, ignore_errors=True)).seconds
    yield Result("rebuild", bench.time("query", BOUND, before=bench.cool), "Oxigraph's load", load)
    size = sum(path.stat().st_size for path in bench.folder.glob(".git/cave/*.db"))
    print(f"The index takes {size / len(bench.text):.2f} x the text.", file=sys.stderr)
    name, answers = _needed_by_about(ANSWERS, bench.text)
    print(f"{name} has {answers:,} dependants.", file=sys.stderr)
    peer = measure([*PEER, "dependants", store, name], bench.folder).seconds
    yield Result("transitive query", bench.time("query", f"?x NEEDS+ {name}"), "Oxigraph", peer)
    yield _in_a_new_work_tree(bench)
    yield from _pull_request(bench, load)


def commits(bench: Bench) -> Iterator[Result]:
    for number in range(100):
        bench.append(f"commit-{number:03}", rows=1, start=LATER + number * 10**6)
        bench.commit()
    yield against_start(bench, "gate of 100 commits", "gate", "base..HEAD", before=bench.warm)


def _in_a_new_work_tree(bench: Bench) -> Result:
    linked = replace(bench, folder=bench.folder.with_name("linked"))
    bench.git("worktree", "add", "--detach", str(linked.folder))

    def forget() -> None:
        shutil.rmtree(bench.folder / ".git/worktrees/linked/cave", ignore_errors=True)

    result = against_start(linked, "query in a new work tree", "query", BOUND, before=forget)
    bench.git("worktree", "remove", "--force", str(linked.folder))
    return result


def _pull_request(bench: Bench, load: float) -> Iterator[Result]:
    """The gate and the review, as a CI job runs them: with no store, and with that of the base."""
    private, saved = bench.folder / ".git/cave", bench.folder / ".git/saved"
    shutil.copytree(private, saved, dirs_exist_ok=True)
    bench.append("request")
    bench.commit()
    job = ["sh", "-c", '"$0" gate base..HEAD && "$0" diff base...HEAD --format markdown', CAVE_GIT]

    def restore() -> None:
        bench.cool()
        shutil.copytree(saved, private)

    cost = measure(job, bench.folder, bench.cool)
    yield Result("pull request, no cache", cost, "Oxigraph's load", load)
    start = against_start(bench, "", "--version").seconds
    yield Result(
        "pull request, restored cache", measure(job, bench.folder, restore), "start", start
    )


def _needed_by_about(wanted: int, text: bytes) -> tuple[str, int]:
    """The service whose count of dependants is nearest. Each needs one older service."""
    dependants = Counter[str]()
    for service, needed in reversed(corpus.needs(text)):
        dependants[needed] += 1 + dependants[service]
    return min(dependants.items(), key=lambda pair: abs(pair[1] - wanted))
