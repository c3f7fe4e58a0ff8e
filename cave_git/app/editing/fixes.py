"""The quick fixes for a problem: what its hint says to do, done."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from cave_git.app.base import Request
from cave_git.app.editing.diagnose import ABOUT_A_NAME, Diagnose, Diagnosis
from cave_git.app.editing.places import Edit, Span
from cave_git.app.editing.rewrite import Format, Repair
from cave_git.app.editing.view import View
from cave_git.language.lexical import words_of

#: A change that reads much, and so is worked out only once it is chosen.
Rewrite: TypeAlias = Format | Repair


class Fix(NamedTuple):
    title: str
    mends: Diagnosis
    change: list[Edit] | Rewrite


_APPEND = ("Turn this edit into an appended claim", Repair())
_REWRITES: dict[str, list[tuple[str, Rewrite]]] = {
    "missing-id": [("Give ids to the typed lines", Format())],
    "wrong-layout": [("Put the file in the layout", Format())],
    "row-edited": [_APPEND],
    "edge-removed": [_APPEND],
    "id-conflict": [_APPEND],
    "id-line-lost": [("Restore the id line", Repair())],
    "row-removed": [
        ("Restore the row, and append its retraction", Repair()),
        ("Restore the row", Repair(retract=False)),
    ],
}
#: What to write in place of the word that a problem is at.
_RESPELLINGS: dict[str, Callable[[str], str]] = {
    "lower-case-verb": str.upper,
    "lower-case-qualifier": str.upper,
    "confidence-as-context": lambda word: f"@ {word[1:]}",
    "name-as-context": lambda word: f'"{word}"',
    "name-as-number": lambda word: f'"{word}"',
    "zeros-ignored": lambda word: f'"{word}"',
    "bytes-as-billions": lambda word: f"{word[:-1]} B",
    "decimal-comma": lambda word: word.replace(".", "").replace(",", "."),
    "en-dash": lambda word: word.replace("\u2013", "-"),
}
#: The claim that a hint asks for. What is left for the writer to fill in stands as `…`.
_CLAIM_IN_HINT = re.compile(r"(?:add the claim|declare it): (.*)")


class Fixes(Request):
    """The fixes for the problems on some lines."""

    first: int
    last: int

    def run(self, view: View) -> list[Fix]:
        return [
            Fix(title, found, change)
            for found in Diagnose().run(view)
            if self.first <= found.span.line <= self.last
            for title, change in _fixes(view, found)
        ]


def _fixes(view: View, found: Diagnosis) -> Iterator[tuple[str, list[Edit] | Rewrite]]:
    code, (path, number, start, _) = found.problem.code, found.span
    line = view.text.line(number)
    for title, rewrite in _REWRITES.get(code, ()):
        if view.clone or isinstance(rewrite, Format):
            yield title, rewrite
    if (respell := _RESPELLINGS.get(code)) and (words := words_of(line[start:])):
        word = words[0].partition(";")[0]
        span = Span(path, number, start, start + len(word))
        yield f"Write {respell(word).strip()}", [Edit.of(span, respell(word))]
    if code in ABOUT_A_NAME:
        meant = found.problem.message.rpartition(" ")[2].removesuffix("?")
        if line[start : found.span.end] == found.problem.message.partition(" ")[0]:
            yield f"Write {meant}", [Edit.of(found.span, meant)]
    if wanted := _CLAIM_IN_HINT.search(found.problem.hint or ""):
        yield f"Add {wanted[1]}", [_appending(view, wanted[1])]
    if code == "tab-indent":
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        span = Span(path, number, 0, len(indent))
        yield "Indent with spaces", [Edit.of(span, indent.replace("\t", "  "))]
    if code in ("loose-id", "loose-comment") and line.lstrip().startswith(";"):
        end = view.text.position(view.text.offset(number + 1))
        yield "Delete this line", [Edit(path, (number, 0), end, "")]


def _appending(view: View, claim: str) -> Edit:
    end = view.text.position(len(view.text.data))
    return Edit(view.path, end, end, f"\n{claim}\n" if end[1] else f"{claim}\n")
