"""A buffer and a draft follow edits by shortcuts. Each is held equal to the plain way."""

import sqlite3
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from cave_git.store.draft import Draft
from cave_git.store.index import Index
from cave_git.text import buffer, reader
from cave_git.text.buffer import Buffer
from cave_git.text.snapshot import File, Snapshot
from tests.support import annotate, examples

COMMITTED = annotate("""
    1 OWNS REVERSE OWNED-BY
    2 a USES b
      3 WHEN c
        4 BECAUSE d
    5 a HAS e: 1
    6 f NEEDS g
      2 BECAUSE a USES b
    7 a HAS e: 2
""")
MORE = annotate("8 h OWNED-BY i\n9 j IS k\n  5 BECAUSE a HAS e: 1\n5 a HAS e: 3")
LINES = (COMMITTED + MORE).splitlines(keepends=True)
ROWS = ["".join(LINES[n : n + 2]) for n in range(0, len(LINES), 2)]

texts = st.text("aé😀\u2028\n", max_size=30)


def snapshot(text):
    return Snapshot({"k.cave": File(text, text.encode)})


@given(texts, st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5), texts)))
def test_a_buffer_is_its_text(text, edits):
    with mock.patch.object(buffer, "_CHUNK", 4):
        found = Buffer.of(text)
        for start, length, new in edits:
            ends = (len(text[:end].encode()) for end in (start, start + length))
            found, text = found.replaced(*ends, new), text[:start] + new + text[start + length :]
        assert found.lines(1, found.last_line) == text.split("\n")
        for end in range(len(text) + 1):
            *above, before = text[:end].split("\n")
            position, offset = (len(above) + 1, len(before)), len(text[:end].encode())
            assert (found.position(offset), found.offset(*position)) == (position, offset)


@examples(150)
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 8), st.none() | st.sampled_from(ROWS))), max_size=3)
)
def test_each_draft_holds_what_reading_its_whole_text_gives(sessions):
    base = Index(sqlite3.connect(":memory:", isolation_level=None), snapshot(COMMITTED))
    base.build()
    for edits in sessions:
        rows = ROWS[:8]
        for at, new in edits:
            rows[at : at + (new is None)] = [new or ""]
        text = "".join(rows)
        draft = Draft(base, snapshot(text), lambda _, text=text: Buffer.of(text))
        whole = reader.read("k.cave", text.encode())
        assert bool(draft.problems) == bool(whole.problems)
        if not whole.problems:
            assert draft.graph() == whole.graph
    base.connection.close()
