from hypothesis import given
from hypothesis import strategies as st

from cave_git.text import reader, writer
from tests.strategies import graphs

STRAY = [
    b"\n",
    b"; stray\n",
    b"oops\n",
    b"a\n  b\n",
    b"\tWHEN x\n",
    b";@ 1\n",
    b"a IS \xff\n",
    b"\r\n",
]


@given(graphs(declarations=True), st.lists(st.tuples(st.integers(0, 40), st.sampled_from(STRAY))))
def test_reading_in_pieces_gives_the_same_rows_and_problems(graph, damage):
    lines = writer.write(graph).splitlines(keepends=True)
    for place, stray in damage[:3]:
        lines.insert(place, stray)
    whole, pieces = (reader.read("f", b"".join(lines), piece=size) for size in (10**6, 0))
    assert (pieces.graph, pieces.repeats) == (whole.graph, whole.repeats)
    assert set(pieces.problems + pieces.loose_comments) == set(
        whole.problems + whole.loose_comments
    )
