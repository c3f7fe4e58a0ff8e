"""Reads one line: decides whether it is a claim, a continuation or a qualifier, then parses it."""

from collections.abc import Container
from typing import NamedTuple

from cave_git.errors import CaveError, Problem, repaired
from cave_git.language import fast_parser, lexical
from cave_git.language.claim import GROUPED, Claim, is_full_claim
from cave_git.language.lexical import CONFLICT_MARKER, Word, is_metadata, is_verb
from cave_git.language.verbs import COMPARISON_VERBS, KNOWN_VERBS, QUALIFIER_WORDS

_SHAPE = "write subject VERB object, or subject HAS name: value"


class Line(NamedTuple):
    """A claim as written, and the role of its edge from the line above, if it has one."""

    role: str | None
    claim: Claim
    problems: tuple[Problem, ...] = ()
    fast_parsed: bool = False  # if so, the claim is certain to read back as itself


def parse_line(text: str, parent: str | None = None, verbs: Container[str] = KNOWN_VERBS) -> Line:
    """Read unindented text, under a claim whose subject is `parent` if there is one.

    One of `verbs` in lower case is repaired. Raises CaveError if the line gives no claim.
    Columns count from the start of `text`.
    """
    if found := fast_parser.parse(text):
        role, claim = found
        if parent is not None:
            return Line(role or GROUPED, claim, (), True)
        if role is None:
            return Line(None, claim, (), True)
    return parse_by_grammar(text, parent, verbs)


def parse_by_grammar(text: str, parent: str | None, verbs: Container[str]) -> Line:
    body, comment = lexical.split_comment(text)
    reader = _Reader(verbs)
    role, claim = reader.read(lexical.words_of(body), parent)
    return Line(role, claim._replace(comment=comment or None), tuple(reader.problems))


def reads_back(claim: Claim) -> bool:
    """Whether the claim's canonical line means this claim. With an odd name it may not."""
    if not claim.subject or CONFLICT_MARKER.fullmatch(claim.fact):
        return False
    try:
        return parse_line(claim.body())[:3] == (None, claim._replace(comment=None), ())
    except CaveError:
        return False


class _Reader:
    def __init__(self, verbs: Container[str]) -> None:
        from cave_git.language import grammar  # lark is slow to import, and often not needed

        self.problems: list[Problem] = []
        self._verbs = verbs
        self._parse = grammar.parse

    def read(self, words: list[Word], parent: str | None) -> tuple[str | None, Claim]:
        grouped = None if parent is None else GROUPED
        if words and words[0] == "@claim":
            return grouped, self._claim(words[1:])
        if not words or (is_full_claim(words) and not (parent and self._starts_lower(words))):
            return grouped, self._claim(words)
        if parent is None and self._second_lower(words):
            return None, self._claim(words)
        first = words[0]
        if parent is None:
            message = f"{first} continues a claim, but there is none above it"
            hint = f"indent it under one, or start with @claim if {first} is the subject"
            raise CaveError(message, hint, code="no-parent", column=first.column)
        if first in QUALIFIER_WORDS:
            return self._qualifier(first, words[1:])
        return None, self._claim([Word("_", first.column), *words])._replace(subject=parent)

    def _starts_lower(self, words: list[Word]) -> bool:
        """Whether this can only be a continuation whose verb is in lower case."""
        second = words[1] if len(words) > 1 else ""
        subject_first = (is_verb(second) and second != "NOT") or second.upper() in self._verbs
        return words[0].upper() in self._verbs and not subject_first

    def _second_lower(self, words: list[Word]) -> bool:
        """Whether this is a subject in capitals, then a verb in lower case: `API uses db`."""
        if len(words) < 3 or words[0] in self._verbs or words[0] in QUALIFIER_WORDS:
            return False
        return not is_verb(words[1]) and words[1].upper() in self._verbs

    def _qualifier(self, word: Word, words: list[Word]) -> tuple[str, Claim]:
        negated = word == "UNLESS"
        if words and words[0] == "NOT":
            negated, words = not negated, words[1:]
        if words and words[0] == "@claim":
            claim = self._claim(words[1:])
        elif not words or is_metadata(words[0]):
            message, hint = f"nothing follows {word}", "add a name, a claim or a comparison"
            raise CaveError(message, hint, code="empty-qualifier", column=word.column)
        elif len(words) == 1 or is_metadata(words[1]):
            claim = self._parse("condition", words, self.problems)
        elif words[1] in COMPARISON_VERBS:
            claim = self._parse("comparison", words, self.problems)
        elif words[1] != "NOT" and (is_verb(words[1]) or words[1].upper() in self._verbs):
            claim = self._claim(words)
        else:
            message = f"{word} takes one name, a claim or a comparison"
            hint = "quote a phrase, or join its words with -"
            raise CaveError(message, hint, code="bad-qualifier", column=words[0].column)
        role = "WHEN" if word == "UNLESS" else str(word)
        return role, claim._replace(negated=claim.negated != negated)

    def _claim(self, words: list[Word]) -> Claim:
        column = words[0].column if words else 0
        if not words or is_metadata(words[0]):
            hint = "start a comment with ;" if words and words[0][0] == "#" else _SHAPE
            if words and words[0][0] == "@" and "/" in words[0]:
                hint = f'if {words[0]} is a name, write "{words[0]}"'
            raise CaveError("the claim has no subject", hint, code="no-subject", column=column)
        if len(words) == 1:
            raise CaveError(f"no verb follows {words[0]}", _SHAPE, code="no-verb", column=column)
        subject, verb, *rest = words
        if not is_verb(verb):
            verb = self._capitalised(subject, verb, rest)
        return self._parse("claim", [subject, verb, *rest], self.problems)

    def _capitalised(self, subject: Word, verb: Word, rest: list[Word]) -> Word:
        upper, column = verb.upper(), verb.column
        if subject.upper() in QUALIFIER_WORDS and subject.islower():
            message, hint = f"{subject} is in lower case", f"write {subject.upper()}"
            raise CaveError(message, hint, code="lower-case-qualifier", column=subject.column)
        if not verb.isascii() or upper not in self._verbs:
            message = f"expected a verb after {subject}, found {verb}"
            hint = "a subject is one word, and a verb is capitals and hyphens, like PART-OF"
            raise CaveError(message, hint, code="not-a-verb", column=column)
        if rest and rest[0] in ("not", "Not"):
            message = f"{verb} {rest[0]} is in lower case, so it may or may not be a negation"
            hint = f"write {upper} NOT to negate"
            raise CaveError(message, hint, code="lower-case-not", column=column)
        message = f"read {verb} as {upper}"
        self.problems.append(repaired(message, code="lower-case-verb", column=column))
        return Word(upper, column)
