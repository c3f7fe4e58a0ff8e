"""Labels the words of a pattern, a constraint or a filter, by the grammar in query.lark.

Simple texts take a shortcut, which spares the import of lark. The shortcut may decline any text.
A property test checks that it agrees with the grammar on every text that it accepts.
"""

import re
from functools import cache
from typing import TYPE_CHECKING, Literal, TypeAlias

from cave_git.errors import CaveError
from cave_git.language import typos
from cave_git.language.lexical import LITERAL, VERB, tokens

if TYPE_CHECKING:
    from lark import Lark

Start: TypeAlias = Literal["premise", "filter"]
Words: TypeAlias = list[tuple[str, str]]  # each with the name of its terminal

PATTERN_HINT = "write subject VERB object, with ?name or _ for what you do not know"
FILTER_HINT = "write WHERE field op value; the fields are conf, tag, context, value and tx"
SELECTION_HINT = (
    "give each of these a line of its own, with its keywords in capitals:"
    " SELECT ?t, count(?s) / WHERE count(?s) > 1 / ORDER BY count(?s) DESC / LIMIT 10"
)

_SLOT = rf'{LITERAL}|(?!NOT\b)[^ \t"`@#:]+'
_VERB = rf"(?:{VERB}|\({VERB}(?:\|{VERB})*\))[+*]?"
_OPERATOR = "[<>!]=|[<>=]"
_SHORTCUTS: dict[str, list[tuple[tuple[str, ...], str]]] = {
    "premise": [
        (
            ("SLOT", "VERB", "NOT", "ATTRIBUTE", "SLOT", "CONTEXT", "TAG"),
            rf"({_SLOT}) ({_VERB}|\?\w+|_)(?: (NOT))?(?: ([\w-]+:))?(?: ({_SLOT}))?"
            r"(?: (@[^ \t]+))?(?: (#[^ \t]+))?",
        ),
        (("SLOT", "OPERATOR", "SLOT", "SLOT"), rf"({_SLOT}) ({_OPERATOR}) ({_SLOT})(?: (\w+))?"),
    ],
    "filter": [
        (
            ("FIELD", "OPERATOR", "SLOT", "SLOT"),
            rf"WHERE (conf|tag|context|value|tx) ({_OPERATOR}) ({_SLOT})(?: (\w+))?",
        )
    ],
}


def words(start: Start, text: str, column: int = 1) -> Words:
    """Label the words of a text that starts at `column` of its line. Errors count from there."""
    return by_shortcut(start, text) or by_grammar(start, text, column)


def by_shortcut(start: Start, text: str) -> Words | None:
    for names, shortcut in _SHORTCUTS[start]:
        if match := re.fullmatch(shortcut, text):
            return [pair for pair in zip(names, match.groups(), strict=True) if pair[1]]
    return None


def by_grammar(start: Start, text: str, column: int = 1) -> Words:
    from lark import Token, UnexpectedInput, UnexpectedToken

    try:
        tree = _parser().parse(text, start=start)
    except UnexpectedInput as error:
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        raise _misread(start, text, len(text) if ended else error.column - 1, column) from None
    return [(word.type, str(word)) for word in tree.children if isinstance(word, Token)]


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark.open("query.lark", rel_to=__file__, parser="lalr", start=list(_SHORTCUTS))


def _misread(start: Start, text: str, offset: int, column: int) -> CaveError:
    word = next(iter(tokens(text[offset:])), "")
    place = f"column {column + offset}"
    if cause := typos.hidden_cause(text):
        message = f"{cause.message}, near {place}"
        return CaveError(message, cause.hint, code=cause.code, column=column + cause.column - 1)
    hint = FILTER_HINT if start == "filter" else PATTERN_HINT
    if start == "premise" and re.match(r"\?[^ ]*[<>=]|\?[^ ]+ +[<>!=]+[^ ]", text):
        hint = "write a constraint with spaces, like ?n >= 5; the operators are = != < <= > >="
    elif re.match(r"(?i)(?:select|order|limit|group|having)\b", text):
        hint = SELECTION_HINT
    elif re.search(r"(?i)^(?:unless|optional) | (?:not )?(?:in|matches) ", text):
        hint = 'write UNLESS or OPTIONAL before a pattern, ?x IN (a, b) or ?x MATCHES "a*"'
    elif start == "premise" and re.fullmatch(r"[A-Za-z-]+[+*]?", word):
        hint = f"a subject is one word, and a verb is in capitals: {word.upper()}"
    found = f"cannot read {word}" if word else "something is missing"
    return CaveError(f"{found} at {place}", hint, code="query-syntax", column=column + offset)
