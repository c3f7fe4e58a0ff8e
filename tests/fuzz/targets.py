"""What must hold for any bytes given to a parser: a clean refusal, or a result that round-trips.

Each target comes with seeds, and with the words that are worth splicing into them.
"""

import re
import sqlite3
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from typing import NamedTuple

from cave_git.engine.append import add, copy_at_zero
from cave_git.engine.query.answers import query
from cave_git.engine.rules import declarations
from cave_git.engine.rules.declaration_files import declare
from cave_git.engine.rules.declarations import ACTION, AUTOMATION, RULE
from cave_git.engine.rules.derive import Options, derive
from cave_git.errors import CaveError, InputError
from cave_git.git import settings
from cave_git.language.lexical import unquote
from cave_git.language.query import Piece, parse_query
from cave_git.language.vocabulary import Vocabulary
from cave_git.store import schema
from cave_git.store.store import Store
from cave_git.text import reader, writer
from cave_git.text.append import require_readable
from cave_git.text.formatter import format_files
from cave_git.text.intake import Input, Intake
from cave_git.text.merge import Mode, merge
from tests.strategies import PAYLOAD
from tests.support import uid


class Target(NamedTuple):
    check: Callable[[bytes], None]
    seeds: list[str]
    words: list[str]


def claims(data):
    """Whatever `add --lenient` would keep reads back from text and store, and can be retracted."""
    intake = Intake(Vocabulary(), map(uid, count(1)).__next__, "cli")
    intake.take("in", data)
    assert all(1 <= problem.line <= data.count(b"\n") + 1 for problem in intake.problems)
    _assert_round_trip(intake.graph)
    with _store() as store:
        store.insert(intake.graph, intake.origins)
        assert store.graph() == intake.graph
        for row in intake.graph.rows.values():
            require_readable([copy_at_zero(store, row, "why; not")])


def annotated(data):
    """Text reads, formats and merges without loss, or each of them refuses it."""
    text, _, other = _with_ids(data).partition(b"%%\n")
    reading = reader.read("in", text)
    with suppress(InputError):
        formatted = format_files({"in": text}).files.get("in", text)
        after = reader.read("in", formatted).rewritable().graph
        assert reading.graph.rows.keys() <= after.rows.keys()
        assert writer.write(after) == formatted
    if reading.problems:
        return
    _assert_round_trip(reading.graph)
    theirs = reader.read("in", other)
    merged = merge(b"", text, other, Mode.UNION)
    if merged.faults or merged.forks:
        assert b"<<<<<<< ours\n" in merged.text
    elif not theirs.problems:
        union = reader.read("in", merged.text).checked().graph
        assert union.rows.keys() == reading.graph.rows.keys() | theirs.graph.rows.keys()
        assert union.edges == reading.graph.edges | theirs.graph.edges
        assert merged.text == merge(b"", other, text, Mode.UNION).text


def cave_toml(data):
    """Changing one setting of a valid file changes that one alone."""
    try:
        given = settings.parse(data)
    except InputError as error:
        assert all(problem.line >= 1 for problem in error.problems)
        return
    changed = settings.parse(settings.changed(data, "layout", "segments"))
    assert vars(changed) == vars(given) | {"layout": "segments"}


def cave_q(data):
    """A query is refused or answered, and means the same when it is spaced out."""
    text = data.decode(errors="replace")
    try:
        parsed = parse_query(text)
    except CaveError:
        return
    assert parse_query(" " + text.replace("\n", " \r\n\n ")) == parsed
    with _store(SHOP) as store, suppress(CaveError):
        query(store, parsed, limit=10)


def rules(data):
    """What is declared reads back as itself, and so does all that the rules conclude."""
    for kind in (RULE, ACTION, AUTOMATION):
        with _store(SHOP) as store:
            try:
                declare(store, kind, [Input("in", data)])
            except InputError:
                continue
            for row in declarations.rows(store, kind):
                text = unquote(row.claim.value)
                assert kind.parse(Piece(text, 1)).text == text
            with suppress(CaveError):
                derive(store, Options(max_rows=100))
            _assert_round_trip(store.graph())


def _assert_round_trip(graph):
    reading = reader.read("out", writer.write(graph))
    assert not reading.problems + reading.loose_comments
    assert reading.graph == graph


def _with_ids(data):
    """`$7` stands for an id line, which no mutation would arrive at."""
    return re.sub(rb"\$([0-9])", lambda match: f";@ {uid(int(match[1]))}".encode(), data)


@contextmanager
def _store(claims=""):
    connection = _connection(claims)
    connection.execute("BEGIN")
    try:
        yield Store(connection)
    finally:
        connection.rollback()


@cache
def _connection(claims):
    connection = sqlite3.connect(":memory:", isolation_level=None)
    schema.create(connection, "store")
    add(Store(connection), [Input("claims", claims.encode())])
    return connection


SHOP = """
api NEEDS db @prod #tier:1 @ 90%
db NEEDS "a; b"
@claim WHEN NEEDS api
db HAS p99: 5 ms
api HAS p99: 5" wide
db IS 2031-05
"""
CLAIM_WORDS = [
    *(" ", "  ", "\t", "\n", "\n  ", "\r\n", "\u00a0", "\ufeff", "\u2028", "\x85", "\x1c", "é"),
    *("IS", "HAS", "EXISTS", "NOT", "USES", "PART-OF", "OWNS", "OWNED-BY", "REVERSE", "RENAMED-TO"),
    *("WHEN", "UNLESS", "VIA", "BECAUSE", "@claim", "verb", "uses", "DNS", "a:", ":", ">=", "="),
    *('"', "`", ";", "; ", ";@", "@", "@ 90%", "@src:a#L1", "#", "#k:v", "+/-", "(3σ)", "!", "~"),
    *("5", "0.5", "1.5K kg", "->", "2031-Q2", "2031-W53", "%", "9" * 400),
]
QUERY_WORDS = [
    *CLAIM_WORDS,
    *("?a", "?b", "?", "_", "+", "NEEDS", "p99:", ", ", "=>", "!=", "<", "'", "\\", "\0"),
    *("\nWHERE ", "conf", "tag", "context", "value", "tx", "2031-05-01T10:00:00Z", "action/a"),
]
TARGETS = {
    "claims": Target(
        claims,
        [
            'api HAS note: "a; b" +/- 2 kg (3σ) @prod #k:v @ 85.5% ! ; why\n  UNLESS load > 5\n',
            "; above\n;\nOWNS REVERSE OWNED-BY\napi OWNED-BY red\n  NEEDS NOT `f(x)`\n",
            "OWNS RENAMED-TO KEEPS\n2031-05 FOLLOWS sowing\n@claim DNS EXISTS\n  VIA NOT a KEEPS b",
            "boat HAS\n  crew:\n    ada @mon\n  flag: ~2M -> 5M t/yr\n    WHEN\n      racing\n",
        ],
        CLAIM_WORDS,
    ),
    "annotated": Target(
        annotated,
        [
            "$1\na USES b\n  ; why\n  $2\n  WHEN c\n%%\n$3\nd IS 5\n  $1\n  BECAUSE a USES b\n",
            "$1\nOWNS REVERSE OWNED-BY\n$4\nt OWNS a\n%%\n$2\na OWNED-BY t\n$4\na OWNED-BY t\n",
            f"$1 {PAYLOAD}\na HAS\n$2\na HAS b: 1 @ 5%\ntyped IS new\n  VIA hand\n",
            "$1\na IS b\n$2\nc IS d\n  $3\n  e IS f\n%%\n$1\na IS b\n$3\ne IS f\n  $2\n  c IS d\n",
        ],
        [*CLAIM_WORDS, "$1\n", "$2\n", "  $3\n  ", "%%\n", "<<<<<<< ours\n", "=======\n", PAYLOAD],
    ),
    "query": Target(
        cave_q,
        [
            "?a NEEDS ?b @prod #tier:1 ; why\nWHERE conf >= 70%\nWHERE tx < 2031-Q2",
            '?a NEEDED-BY+ api, ?a HAS p99: ?n, ?n > 1.5K ms, _ ?verb NOT "a; b"',
            "db HAS p99: 5 ms\nWHERE value != 2 ms\nWHERE tag = tier:1\nWHERE context = prod",
        ],
        QUERY_WORDS,
    ),
    "rules": Target(
        rules,
        [
            "?a NEEDS ?b, ?b NEEDS ?c => ?c NEEDED-BY ?a @ 90% #derived ; why\n",
            "OWNS IS verb\n?a HAS p99: ?n, ?n != 2 ms => ?n OWNS ?a +/- 1 ms !\n",
            'action/a HAS action: `?s, ?s NEEDS ?b => ?s IS down, ?b HAS note: "x"` ; what\n',
            'automation/b HAS automation: `?s IS down => action/a, hook/page, "Why ?s"`\n',
        ],
        QUERY_WORDS,
    ),
    "settings": Target(
        cave_toml,
        [
            'on-divergence = "conflict" # why\nmax-sensitivity = "internal"\n',
            "\ufeffrequire-derived = true\r\n'layout' = 'single'",
        ],
        [
            *("layout", '"single"', "segments", "true", " = ", "\n", "\r\n", "#", '"""', "'''"),
            *("[", "]", "{", "}", ".", "\\u0061", "\\\n", "1979-05-27", "[" * 600, "9" * 5000),
        ],
    ),
}
