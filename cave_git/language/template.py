"""A claim with variables: a rule's conclusion (§24.1), or an action's effect (§25.1)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping

from cave_git.errors import CaveError, Severity
from cave_git.language.claim import Claim
from cave_git.language.lexical import as_term, is_literal, tokens
from cave_git.language.line import parse_line, reads_back
from cave_git.language.query import WILDCARD, as_subject, filled, variables
from cave_git.language.values import is_scalar
from cave_git.language.vocabulary import Vocabulary

_MEANT_AS_VARIABLE = re.compile(r"(?:[@#](?:[^ ]*:)?)?\?.")
_PLAIN_NAME = re.compile(r"[a-z][\w./-]*")  # reads as itself in any slot


def slots(template: Claim) -> tuple[str, str | None]:
    return template.subject, template.object or template.value


def parse_template(text: str, known: Collection[str]) -> Claim:
    _, claim, problems, _ = parse_line(text)
    if fault := next((problem for problem in problems if problem.severity > Severity.NOTE), None):
        raise CaveError(fault.message, fault.hint or "write it that way")
    strays = Counter(filter(_MEANT_AS_VARIABLE.match, tokens(text))) - Counter(
        filter(None, slots(claim))
    )
    if word := next(iter(strays), None):
        hint = "a variable can be the whole subject, object or value"
        raise CaveError(f"{word} cannot be filled in there", hint)
    if WILDCARD in slots(claim):
        raise CaveError("_ cannot stand right of =>", "name a variable from the left")
    for name in variables(slots(claim)):
        if name not in known:
            raise CaveError(f"nothing left of => binds ?{name}", "check its spelling")
    if any(source.startswith("src:rule/") for source in claim.sources):
        raise CaveError("@src:rule/… is for a rule's own stamp", "name another source, or none")
    return claim


def check_template(template: Claim, vocabulary: Vocabulary) -> None:
    """Raise unless it gives a claim that can be stored, with the verbs as they are now."""
    verb, swaps = vocabulary.resolve(template.verb)
    if swaps and template.attribute:
        raise CaveError(
            f"{template.verb} is the inverse of {verb}, and has no attributes", "use HAS"
        )
    if not _is_writable(vocabulary.canonical(template), vocabulary):
        raise CaveError(f"{template.fact} would read back as another claim", "quote the odd name")


def instantiate(template: Claim, values: Mapping[str, str], vocabulary: Vocabulary) -> Claim:
    """The stored claim of a checked template. A text that would be misread there is quoted."""
    claim = vocabulary.canonical(_filled(template, values))
    if all(map(_PLAIN_NAME.fullmatch, values.values())) or _is_writable(claim, vocabulary):
        return claim
    own = variables(slots(template))
    for names in (own[1:], own[:1], own):
        requoted = {**values, **{n: quoted(values[n]) for n in names if not is_literal(values[n])}}
        if _is_writable(claim := vocabulary.canonical(_filled(template, requoted)), vocabulary):
            return claim
    raise CaveError(f"{_filled(template, values).fact} cannot be written as a claim", "reword it")


def in_prose(text: str, values: Mapping[str, str]) -> str:
    """With each ?variable that has a value replaced. Other ?words stay."""
    return mentions(values).sub(lambda found: values[found[1]], text)


def mentions(names: Collection[str]) -> re.Pattern[str]:
    """Finds these variables in prose. Its group is the name."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"\?({longest_first})(?![\w-])")


def unmarked(text: str) -> str:
    """Without accents and vowel signs, which are part of a word but no letters to `re`."""
    return "".join(c for c in text if not unicodedata.category(c).startswith("M"))


def quoted(text: str, delimiters: str = '"`') -> str:
    """As a literal, in the first delimiter that it does not hold."""
    for delimiter in delimiters:
        if delimiter not in text:
            return f"{delimiter}{text}{delimiter}"
    raise CaveError(f"{text} holds both kinds of quote, so no literal can hold it", "use one kind")


def _filled(template: Claim, values: Mapping[str, str]) -> Claim:
    subject, target = as_subject(filled(template.subject, values)), template.object
    value = template.value and filled(template.value, values)
    if target is not None:
        text = filled(target, values)
        target, value = (None, text) if is_scalar(text) else (as_term(text), None)
    return template._replace(subject=subject, object=target, value=value)


def _is_writable(claim: Claim, vocabulary: Vocabulary) -> bool:
    still_inverse = vocabulary.resolve(claim.verb)[1] and bool(claim.payload)
    return not still_inverse and reads_back(claim)
