"""Reads a whole query: its lines, their comma-separated parts, and the groups that they form."""

import re
from contextlib import suppress
from typing import Literal

from cave_git.errors import CaveError
from cave_git.language.lexical import LITERAL, is_literal, split_comment, tokens
from cave_git.language.query import selection
from cave_git.language.query.model import (
    Constraint,
    Filter,
    Part,
    Pattern,
    Query,
    is_term,
    variables,
)
from cave_git.language.query.premises import COMMA, Piece, parse_filter, parse_premise, split
from cave_git.language.query.scopes import Leaf, Line, Scope, checked, placed
from cave_git.language.query_syntax import PATTERN_HINT
from cave_git.language.values import is_scalar

MAX_DEPTH = 20  # of groups within groups

_KEYWORD = re.compile(r"(UNLESS|OPTIONAL)(?:[ \t]*(\()|[ \t]+)[ \t]*")
_SUBJECT_AND_VERB = re.compile(r"(?:UNLESS|OPTIONAL)\b|\S+[ \t]+[A-Z(<>=!]|\S+[ \t]+\S+[ \t]|$")
_TEST = re.compile(r"(\?\S+)[ \t]+(NOT[ \t]+)?(?:(IN)[ \t]*(?=\()|(MATCHES)[ \t]+)(.+)")
_LIST = rf"(?<=[ \t]IN)[ \t]*\((?:{LITERAL}|[^()\"`])*+\)"


def parse_query(text: str) -> Query:
    """Read lines of comma-separated parts. A WHERE line filters the patterns of the line above."""
    bodies = (split_comment(line)[0].rstrip(" \t\r,") for line in text.split("\n"))
    lines = [line for number, body in enumerate(bodies, 1) if body for line in _cut(number, body)]
    if not lines:
        raise CaveError("the query is empty", PATTERN_HINT, code="empty-query")
    clauses = [line for line in lines if selection.is_clause(line.text)]
    if clauses == lines:  # SELECT, ORDER and LIMIT can be names too
        clauses = []
    reader = _Reader()
    for line in lines:
        if line not in clauses:
            with placed(line):
                reader.read(line)
    query = Query(reader.finish())
    names = query.variables
    for line in sorted(clauses, key=lambda line: not selection.is_select(line.text)):
        with placed(line):
            query = query._replace(selection=selection.extended(query.selection, line.text, names))
    return query


def _cut(number: int, body: str) -> list[Line]:
    """A comma may stand for the line break before a clause. Spaces keep the columns right."""
    pieces = split(Piece(body, 1), rf",(?={selection.CLAUSE})")
    return [Line(number, body[: len(body) - len(body.lstrip(" \t"))] + pieces[0].text)] + [
        Line(number, " " * (column - 1) + text) for text, column in pieces[1:]
    ]


class _Reader:
    def __init__(self) -> None:
        self._open = [Scope(None, Line(1, ""))]
        self._above: list[Leaf] = []

    def read(self, line: Line) -> None:
        if line.text.split(None, 1)[:1] in (["WHERE"], ["where"]) and self._above:
            self._filter(parse_filter(line.text))
            return
        above, self._above = self._above, []
        for piece in split(Piece(line.text, 1), COMMA, skip=_LIST):
            self._part(piece, line)
        self._above = self._above or above

    def finish(self) -> tuple[Part, ...]:
        scope = self._open[-1]
        if scope.keyword:
            with placed(scope.line, scope.column):
                message = f"the bracket after {scope.keyword} is never closed"
                raise CaveError(message, "end the group with )", code="unclosed-group")
        return checked(scope, set())

    def _part(self, piece: Piece, line: Line) -> None:
        text, column = piece
        opened = False
        while (keyword := _KEYWORD.match(text)) and not _is_name(text, keyword.end()):
            if len(self._open) > MAX_DEPTH:
                message = f"groups are nested more than {MAX_DEPTH} deep"
                raise CaveError(message, "nest fewer", code="query-too-deep", column=column)
            kind: Literal["UNLESS", "OPTIONAL"] = "UNLESS" if text[0] == "U" else "OPTIONAL"
            group = Scope(kind, line, column, bool(keyword[2]), set(self._open[-1].bound))
            self._open[-1].members.append(group)
            self._open.append(group)
            text, column, opened = text[keyword.end() :], column + keyword.end(), True
        closers, brackets = 0, sum(scope.in_brackets for scope in self._open[1:])
        while closers < brackets and _ends_group(text):
            text, closers = text[:-1].rstrip(" \t"), closers + 1
        if text or not (opened or closers):
            piece, scope = Piece(text, column), self._open[-1]
            leaf = Leaf(_test(piece) or parse_premise(piece, scope.bound), line, column)
            scope.bound.update(variables(leaf.premise.slots))
            scope.members.append(leaf)
            self._above.append(leaf)
        while not self._open[-1].in_brackets or closers:
            closed = self._open.pop()
            closers -= closed.in_brackets
            if not closed.members:
                message = f"{closed.keyword} is followed by nothing"
                raise CaveError(message, PATTERN_HINT, code="empty-group", column=closed.column)
            if closed.keyword == "OPTIONAL":
                self._open[-1].bound |= closed.bound

    def _filter(self, filter: Filter) -> None:
        has_pattern = False
        for leaf in self._above:
            premise = leaf.premise
            pattern = premise if isinstance(premise, Pattern) else premise.as_pattern
            if pattern is None:
                continue
            if pattern.transitive:
                path = pattern.verb + ("*" if pattern.reflexive else "+")
                message = f"{path} joins names, not rows, so there is nothing to filter"
                hint = "give the pattern to filter a line of its own"
                raise CaveError(message, hint, code="nothing-to-filter")
            pattern, has_pattern = pattern._replace(filters=(*pattern.filters, filter)), True
            if isinstance(premise, Constraint):
                leaf.premise = premise._replace(as_pattern=pattern)
            else:
                leaf.premise = pattern
        if not has_pattern:
            message, hint = "the line above has no pattern to filter", "move this one up"
            raise CaveError(message, hint, code="nothing-to-filter")


def _ends_group(text: str) -> bool:
    """Whether the last character is a bracket that nothing in the text opens."""
    bare = re.sub(LITERAL, "", text)
    return text.endswith(")") and bare.count(")") > bare.count("(")


def _is_name(text: str, rest: int) -> bool:
    """Whether a leading keyword is the subject of a pattern, as in `OPTIONAL IS ?kind`."""
    return not _SUBJECT_AND_VERB.match(text, rest) and _as_pattern(text) is not None


def _as_pattern(text: str) -> Pattern | None:
    with suppress(CaveError):
        premise = parse_premise(Piece(text, 1), ())
        return premise if isinstance(premise, Pattern) else None
    return None


def _test(piece: Piece) -> Constraint | None:
    """Read `?x IN (a, b)` or `?x MATCHES "a*"`, if that is what the piece says."""
    found = _TEST.fullmatch(piece.text)
    if found is None:
        return None
    left, negated, is_in, _, right = found.groups()
    operator = ("NOT " if negated else "") + ("IN" if is_in else "MATCHES")
    is_one_term = tokens(right) == [right]
    could_be_pattern = not negated and is_one_term and piece.text[found.start(5) - 1] in " \t"
    as_pattern = _as_pattern(piece.text) if could_be_pattern else None
    if not is_in:
        is_glob = is_one_term and (is_literal(right) or ("*" in right and is_term(right)))
        return Constraint(left, operator, right, as_pattern=as_pattern) if is_glob else None
    items = split(Piece(right[1:-1], piece.column + found.start(5) + 1), ",")
    if not right.endswith(")"):
        if _as_pattern(piece.text) and ")" in right:
            return None
        message, hint = "the list after IN is never closed", "write it on one line: IN (a, b)"
        raise CaveError(message, hint, code="bad-list", column=piece.column + found.start(5))
    for text, column in items:
        if not is_term(text) or not (tokens(text) == [text] or is_scalar(text)):
            message = f"{text or 'nothing'} cannot be an item of a list"
            hint = "list names, numbers or quoted texts, with commas between"
            raise CaveError(message, hint, code="bad-list", column=column)
    return Constraint(left, operator, "", tuple(item.text for item in items), as_pattern)
