import pytest

from tests.faults.texts import LAYOUTS, set_up


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture
def stocked(tmp_path, layout):
    """In each layout: two committed claims, about `a` and `b`, and a warm scratch store."""
    repo = set_up(tmp_path / "repo", layout)
    repo.record("a USES db")
    repo.record("b USES db")
    repo.cave("query", "a USES ?x")
    return repo


#: Faults that are reported and not mended yet. `--runxfail` shows them.
OPEN = (
    "test_an_editor_that_saves",
    "test_killed_after_each_change_to_the_disk",
    "test_a_write_that_is_cut_short",
    "test_git_add_cannot_drop_a_side",
    "test_with_no_room_for_markers",
    "test_an_argument_from_a_latin_1",
    "test_a_front_end_that",
    "test_a_git_dir_that",
    "test_a_parent_that_git",
    "test_knowledge_that_a_sparse",
    "test_answers_and_writes_are_unchanged[holding",
    "test_a_value_that_another",
    "test_a_segment_that_is_edited",
)


@pytest.fixture(autouse=True)
def _open_faults(request):
    if request.node.name.startswith(OPEN):
        request.applymarker(pytest.mark.xfail(reason="an open fault"))
