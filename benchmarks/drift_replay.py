"""Replays this project's history against `git blame`: python -m benchmarks.drift_replay --help

Random spans are cited at an early commit, and `drift` judges them at a later one: once in a full
clone, and once with no history at all. The oracle shares no code with it. Blame follows each line
through every commit between the two, and a span is intact if its lines end up side by side.

Blame loses the lines of a file that was split, or renamed with many edits. So where only `drift`
finds a span, plain comparison decides: it is a miss unless that is the same text, and each of the
two files has it only once, alone or between its two neighbouring lines.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import click

from benchmarks.bench import CAVE_GIT

PROJECT = Path(__file__).parent.parent
KINDS = (".py", ".md")
LONGEST = 12  # lines of a span

_BLAMED = re.compile(
    r"^([0-9a-f]{40}) (\d+) (\d+).*\n(?:[^\t].*\n)*?filename (.*)\n\t", re.MULTILINE
)

Line = tuple[str, int]  # a path, and a number from 1


class Span(NamedTuple):
    path: str
    first: int
    last: int

    def text(self, folder: Path) -> list[str]:
        lines = (folder / self.path).read_text("utf-8").split("\n")
        return [line.strip() for line in lines[self.first - 1 : self.last]]

    def unique_texts(self, folder: Path) -> set[tuple[int, str]]:
        """Its text with no neighbour and with one on each side, each if the file has it once."""
        whole = "\n".join(["", *self._replace(first=1, last=sys.maxsize).text(folder), ""])
        wider = {n: Span(self.path, max(self.first - n, 1), self.last + n) for n in (0, 1)}
        texts = {n: "\n".join(["", *span.text(folder), ""]) for n, span in wider.items()}
        return {(n, text) for n, text in texts.items() if whole.find(text) == whole.rfind(text)}

    def __str__(self) -> str:
        return f"{self.path}#L{self.first}-L{self.last}"


@click.command()
@click.argument("early")
@click.argument("late", default="HEAD")
@click.option("--spans", "count", default=500, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(early: str, late: str, count: int, seed: int) -> None:
    """Print the counts, and then each span on which the two disagree. Exits 1 on a miss."""
    early, late = (_run(PROJECT, "git", "rev-parse", name).strip() for name in (early, late))
    with tempfile.TemporaryDirectory() as temporary:
        full, bare = Path(temporary, "full"), Path(temporary, "no history")
        _run(PROJECT, "git", "clone", "--quiet", "--no-checkout", ".", str(full))
        _run(full, "git", "checkout", "--quiet", early)
        spans = _random_spans(full, count, random.Random(seed))
        texts = [span.text(full) for span in spans]
        unique = [span.unique_texts(full) for span in spans]
        (full / "knowledge.cave").touch()
        claims = (
            f"span-{n} IS cited @src:{quote(path)}#L{first}-L{last}"
            for n, (path, first, last) in enumerate(spans)
        )
        _run(full, str(CAVE_GIT), "add", input="\n".join(claims))
        _run(full, "git", "checkout", "--quiet", late)
        followed = _followed(full, early, {span.path for span in spans})
        truths = [_intact(*pair, followed, full) for pair in zip(spans, texts, strict=True)]
        _run(full, "git", "checkout-index", "--all", f"--prefix={bare}/")
        (bare / "knowledge.cave").write_bytes((full / "knowledge.cave").read_bytes())
        _run(bare, "git", "init", "--quiet")
        print(f"{count} spans, of which blame finds {sum(map(bool, truths))} intact")
        misses = sum(_compare(folder, spans, truths, unique) for folder in (full, bare))
    raise SystemExit(bool(misses))


def _random_spans(folder: Path, count: int, rng: random.Random) -> list[Span]:
    """Each starts and ends at a line that is not blank, and all such lines are equally likely."""
    filled = {
        path: [
            n for n, line in enumerate((folder / path).read_bytes().split(b"\n"), 1) if line.strip()
        ]
        for path in _files(folder)
    }
    spans = []
    for path, first in rng.sample([(p, n) for p in filled for n in filled[p]], count):
        reach = first + rng.choice([0, rng.randrange(LONGEST)])
        spans.append(Span(path, first, max(n for n in filled[path] if n <= reach)))
    return spans


def _followed(folder: Path, early: str, paths: set[str]) -> dict[Line, Line]:
    """Where each line of the early commit is now. Moves within a file and renames are followed."""
    found = {}
    older = set(_run(folder, "git", "ls-tree", "-r", "--name-only", early).splitlines())
    for path in (path for path in _files(folder) if path in paths or path not in older):
        blamed = _run(
            folder, "git", "blame", "-w", "-M", "--line-porcelain", f"{early}..", "--", path
        )
        for commit, was, now, name in _BLAMED.findall(blamed):
            if commit == early:
                found[name, int(was)] = path, int(now)
    return found


def _intact(span: Span, text: list[str], followed: dict[Line, Line], folder: Path) -> Span | None:
    """Blame cannot tell one blank line from another, so it is asked only about the rest."""
    places = [(n, followed.get((span.path, span.first + n))) for n, line in enumerate(text) if line]
    starts = {place and (place[0], place[1] - n) for n, place in places}
    if len(starts) > 1 or not (start := starts.pop()):
        return None
    now = Span(*start, start[1] + len(text) - 1)
    return now if now.text(folder) == text else None


def _compare(
    folder: Path, spans: list[Span], truths: list[Span | None], unique: list[set[tuple[int, str]]]
) -> int:
    """Print how `drift` did in this clone, and return the number of its misses."""
    states, verdicts, details = Counter[str](), Counter[str](), []
    for belief in json.loads(_run(folder, str(CAVE_GIT), "drift", "--json"))["beliefs"]:
        number = int(belief["row"]["claim"]["subject"]["text"].removeprefix("span-"))
        state, now, truth = belief["state"], belief["evidence"][0].get("now"), truths[number]
        found = Span(now["path"], *now["lines"]) if state in ("fresh", "moved") else None
        verdict = "agree" if found == truth else "miss" if found else "false alarm"
        if found and not truth and unique[number] & found.unique_texts(folder):
            verdict = "lost by blame"
        states[state] += 1
        verdicts[verdict] += 1
        if verdict != "agree":
            details.append(f"  {verdict}: {spans[number]} is {state}, at {found}; blame: {truth}")
    print(f"{folder.name}: {dict(states)}: {dict(verdicts)}", *details, sep="\n")
    return verdicts["miss"] + len(spans) - states.total()


def _files(folder: Path) -> list[str]:
    return [path for path in _run(folder, "git", "ls-files").splitlines() if path.endswith(KINDS)]


def _run(folder: Path, *command: str, input: str = "") -> str:
    done = subprocess.run(command, cwd=folder, input=input, capture_output=True, encoding="utf-8")
    if done.returncode and not done.stdout:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    main()
