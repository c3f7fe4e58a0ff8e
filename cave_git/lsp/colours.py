"""Semantic tokens. An id and a superseded row are comments, which every theme dims."""

from lsprotocol import types

from cave_git.app.editing.outline import Colour
from cave_git.app.editing.view import View
from cave_git.language.parts import Kind
from cave_git.lsp.session import Session

_MOST_LINES = 5_000  # for an editor that asks only for a whole file
_TYPES = {
    Kind.ID: "comment",
    Kind.COMMENT: "comment",
    Kind.KEYWORD: "keyword",
    Kind.NAME: "variable",
    Kind.VARIABLE: "parameter",
    Kind.VERB: "keyword",
    Kind.ATTRIBUTE: "property",
    Kind.STRING: "string",
    Kind.NUMBER: "number",
    Kind.CONTEXT: "decorator",
    Kind.TAG: "type",
    Kind.OPERATOR: "operator",
}
LEGEND = types.SemanticTokensLegend(list(dict.fromkeys(_TYPES.values())), ["deprecated"])


def of_range(ls: Session, params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
    first, last = params.range.start.line + 1, params.range.end.line + 1
    return _tokens(ls, ls.view(params.text_document), first, last)


def of_file(ls: Session, params: types.SemanticTokensParams) -> types.SemanticTokens:
    """Of a long file the end is coloured, where the new rows are."""
    view = ls.view(params.text_document)
    last = view.text.last_line
    return _tokens(ls, view, max(last - _MOST_LINES, 1), last)


def _tokens(ls: Session, view: View, first: int, last: int) -> types.SemanticTokens:
    """Each token is five numbers, and its place is counted from that of the one before."""
    data: list[int] = []
    previous_line, previous_start = 1, 0
    for line, text, parts, is_superseded in Colour(first, last).run(view):
        for part in parts:
            start = ls.documents.character(view.path, line, text[: part.start])
            length = ls.documents.codec.client_num_units(part.text)
            kind = LEGEND.token_types.index(_TYPES[Kind.COMMENT if is_superseded else part.kind])
            step = start - previous_start if line == previous_line else start
            data += [line - previous_line, step, length, kind, int(is_superseded)]
            previous_line, previous_start = line, start
    return types.SemanticTokens(data)
