"""Colours CAVE in documentation. Pygments finds the lexer by its entry point."""

from collections.abc import Iterator
from typing import Any

from pygments import token
from pygments.lexer import Lexer

from cave_git.language.parts import Kind, parts

_TOKENS = {
    Kind.ID: token.Comment.Special,
    Kind.COMMENT: token.Comment.Single,
    Kind.KEYWORD: token.Keyword.Reserved,
    Kind.NAME: token.Name,
    Kind.VARIABLE: token.Name.Variable,
    Kind.VERB: token.Keyword,
    Kind.ATTRIBUTE: token.Name.Attribute,
    Kind.STRING: token.String,
    Kind.NUMBER: token.Number,
    Kind.CONTEXT: token.Name.Decorator,
    Kind.TAG: token.Name.Tag,
    Kind.OPERATOR: token.Operator,
}


class CaveLexer(Lexer):
    """The CAVE language: claims and rules."""

    name = "CAVE"
    aliases = ("cave",)
    filenames = ("*.cave",)
    mimetypes = ("text/x-cave",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        done = line_start = 0
        for line in text.split("\n"):
            for part in parts(line):
                if done < (start := line_start + part.start):
                    yield done, token.Whitespace, text[done:start]
                yield start, _TOKENS[part.kind], part.text
                done = line_start + part.end
            line_start += len(line) + 1
        if done < len(text):
            yield done, token.Whitespace, text[done:]
