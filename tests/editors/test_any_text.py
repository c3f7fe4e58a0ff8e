"""Whatever is typed, wherever, every request answers or is refused with a message."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cave_git.app.editing.complete import Complete
from cave_git.app.editing.diagnose import Diagnose
from cave_git.app.editing.fixes import Fixes
from cave_git.app.editing.hover import Hover
from cave_git.app.editing.navigate import Definition, References
from cave_git.app.editing.outline import Colour, Folds
from cave_git.app.editing.rewrite import Format, Repair
from cave_git.app.editing.workspace import Workspace
from cave_git.errors import CaveError
from cave_git.text.buffer import Buffer
from tests.support import examples, uid

KEYS = [
    *' \t\n\n\n\r\0";`@#?,:é😀',
    *("checkout ", "USES ", "HAS ", "IS ", "owner: ", "NOT ", "\n  WHEN ", " => ", " @ 0%"),
    *("\nX REVERSE Y\n", "\na IS service\n", "\n=======\n", f"\n;@ {uid(1)}\n", " @src:a.py#L1"),
]
edits = st.tuples(
    st.integers(0, 30),
    st.integers(0, 40),
    st.sampled_from([0, 0, 1, 30, 90]),
    st.lists(st.sampled_from(KEYS), max_size=5),
)


@pytest.mark.parametrize("name", ["knowledge.cave", "notes.cave", "../export/knowledge.cave"])
def test_no_text_breaks_a_request(known, name):
    workspace, path = Workspace(), (known.path / name).resolve()

    @examples(30)
    @given(st.lists(edits, min_size=1, max_size=3))
    def typing(edits):
        text = Buffer.of("" if name == "notes.cave" else known.text)
        for line, column, deleted, keys in edits:
            before = text.data[: text.offset(line, column)].decode()
            after = text.data.decode()[len(before) + deleted :]
            text = Buffer.of(before + "".join(keys) + after)
        workspace.buffers[path] = text
        view, cursor = workspace.view(path), text.position(len((before + "".join(keys)).encode()))
        assert all(1 <= found.span.line <= text.last_line for found in Diagnose().run(view))
        for request in (Complete, Hover, Definition, References):
            request(*cursor).run(view)
        for request in (Colour, Fixes):
            request(1, text.last_line).run(view)
        assert all(fold.first < fold.last <= text.last_line for fold in Folds().run(text))
        for rewrite in (Format(), Repair()):
            with suppress(CaveError):
                rewrite.run(view)

    typing()
