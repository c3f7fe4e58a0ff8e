import pytest

from tests.support import annotate, uid

LAYOUT = annotate("""
    1 a NEEDS b
      2 WHEN peak
    3 b NEEDS c ; why
    4 a NEEDS c
      1 BECAUSE a NEEDS b
      3 BECAUSE b NEEDS c ; why
""")
PREMISES_NESTED = annotate("""
    4 a NEEDS c
        3 BECAUSE c NEEDED-BY b ;why
        1 BECAUSE a   NEEDS b @ 100%
            2 WHEN peak EXISTS
""")


@pytest.mark.parametrize(
    "saved",
    [
        PREMISES_NESTED,
        "\ufeff" + LAYOUT,
        LAYOUT.replace("\n", "\r\n"),
        LAYOUT.replace("\n", "  \n").replace("\n;@", "\n\n;@"),
        LAYOUT.replace("  ", "\t").rstrip(),
        LAYOUT + LAYOUT,
    ],
)
def test_one_layout(repo, saved):
    repo.text = saved
    assert repo.cave("fmt", "--check", status=1).lines == ["would format knowledge.cave"]
    assert repo.text == saved
    assert repo.cave("fmt").lines == ["formatted knowledge.cave"]
    assert repo.text == LAYOUT
    assert repo.cave("fmt", "--check").lines == ["already in the layout"]


def test_lines_typed_by_hand_get_ids_and_the_stamp(repo):
    repo.text = annotate("; first\ndb USED-BY api\n1 a IS b\n  UNLESS off\nx IS y @src:wiki")
    document = repo.cave("fmt", "--json").json("fmt")
    first, off, last = (row["id"] for row in document["rows"])
    assert repo.text == (
        f";@ {uid(1)}\na IS b\n  ;@ {off}\n  WHEN NOT off @src:cli\n"
        f";@ {first}\napi USES db @src:cli ; first\n;@ {last}\nx IS y @src:wiki\n"
    )


def test_a_loose_comment_is_dropped_only_on_request_and_aloud(repo):
    repo.text = text = "; Our services\n\n" + LAYOUT
    assert "knowledge.cave:1: this comment belongs to no claim" in repo.cave("fmt", status=1).err
    assert repo.cave("add", "-c", "x IS y", status=1).err.startswith("knowledge.cave:1: ")
    assert repo.text == text
    assert "knowledge.cave:1: note: dropped" in repo.cave("fmt", "--drop-comments").err
    assert repo.text == LAYOUT


def test_every_problem_in_one_run_and_the_file_untouched(repo):
    repo.text = text = annotate("1 a IS b\n1 a IS c\nx IS y @ 90\noops") + f";@ {uid(2)}\n"
    places = [line.split(": ")[0] for line in repo.cave("fmt", status=1).err.splitlines()]
    assert [p for p in places if p.startswith("k")] == [f"knowledge.cave:{n}" for n in (4, 5, 6, 7)]
    assert repo.text == text


def test_a_file_outside_any_repository(folder):
    folder.write("export.cave", PREMISES_NESTED)
    folder.cave("fmt", "export.cave")
    assert folder.read("export.cave") == LAYOUT


def test_the_knowledge_by_name_is_formatted_with_the_rest_of_the_store(repo):
    repo.write("knowledge.d/verbs.cave", annotate("1 OWNS REVERSE OWNED-BY"))
    repo.text = "api OWNED-BY red\n"
    repo.cave("fmt", "knowledge.cave")
    assert repo.claims() == ["red OWNS api @src:cli"]


def test_standard_input_is_no_file(folder):
    assert "cave-git parse" in folder.cave("fmt", "-", input="a IS b", status=2).err
