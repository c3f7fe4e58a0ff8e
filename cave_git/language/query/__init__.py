"""CAVE-Q: what a query is made of, and how its text is read."""

from cave_git.language.query.lines import parse_query
from cave_git.language.query.model import (
    WILDCARD,
    Column,
    Constraint,
    Filter,
    Group,
    Part,
    Pattern,
    Premise,
    Query,
    Selection,
    as_subject,
    filled,
    is_term,
    label,
    premises_in,
    variable,
    variables,
)
from cave_git.language.query.pieces import COMMA, Piece, split, within
from cave_git.language.query.premises import parse_premises

__all__ = [
    "COMMA",
    "WILDCARD",
    "Column",
    "Constraint",
    "Filter",
    "Group",
    "Part",
    "Pattern",
    "Piece",
    "Premise",
    "Query",
    "Selection",
    "as_subject",
    "filled",
    "is_term",
    "label",
    "parse_premises",
    "parse_query",
    "premises_in",
    "split",
    "variable",
    "variables",
    "within",
]
