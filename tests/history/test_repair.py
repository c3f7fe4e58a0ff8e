"""Hand edits. Conflicts are in test_repair_conflicts.py."""

import random

import pytest

from tests.history.helpers import beliefs, edit, mended, without
from tests.support import annotate, uid

BASE = """
    1 api HAS owner: red @src:cli
    2 api USES db @src:cli
      3 WHEN load EXCEEDS 5 @src:cli
      4 WHEN region IS eu @src:cli
    5 web HAS tier: 1 @src:cli
    6 web HAS tier: 2 @src:cli
    7 web NEEDS db @src:cli
      1 BECAUSE api HAS owner: red @src:cli
      6 BECAUSE web HAS tier: 2 @src:cli
"""
GONE = " @ 0% ; taken out of the text by hand"


@pytest.fixture
def kb(repo):
    repo.text = annotate(BASE)
    repo.save()
    return repo


def appended(repo, *options):
    """Repair, see that only lines were added, and return those without the id lines."""
    mended(repo, *options)
    base = annotate(BASE)
    assert repo.text.startswith(base)
    return [line for line in repo.text.removeprefix(base).splitlines() if ";@" not in line]


def test_a_sound_work_tree_is_left_alone(kb):
    kb.add("a USES b")
    text = kb.text
    assert kb.cave("repair").out == "nothing to repair\n"
    assert kb.text == text


def test_an_edited_value_becomes_an_update_and_says_so(kb):
    edit(kb, "owner: red", "owner: blue")
    lines = kb.cave("repair").lines
    assert lines[0] == "restored   [00000001] api HAS owner: red @src:cli"
    assert lines[1].startswith("appended   [") and lines[1].endswith("api HAS owner: blue @src:cli")
    assert lines[2:] == ["repaired; run: git add knowledge.cave"]
    assert appended(kb) == ["api HAS owner: blue @src:cli"]
    kb.commit()


def test_an_edit_of_the_key_retracts_the_original(kb):
    edit(kb, "api HAS owner", "app HAS owner")
    assert appended(kb) == ["app HAS owner: red @src:cli", f"api HAS owner: red @src:cli{GONE}"]


def test_an_update_keeps_its_qualifiers(kb):
    edit(kb, "api USES db @src:cli", "api USES db @src:cli @ 70%")
    assert appended(kb) == [
        "api USES db @src:cli @ 70%",
        "  WHEN load EXCEEDS 5 @src:cli",
        "  WHEN region IS eu @src:cli",
    ]


def test_an_edited_qualifier_states_its_claim_again(kb):
    edit(kb, "IS eu", "IS us")
    assert appended(kb) == [
        "api USES db @src:cli",
        "  WHEN load EXCEEDS 5 @src:cli",
        "  WHEN region IS us @src:cli",
    ]


def test_a_deleted_qualifier_states_its_claim_again(kb):
    kb.text = without(kb.text, 4)
    assert appended(kb) == [
        "api USES db @src:cli",
        "  WHEN load EXCEEDS 5 @src:cli",
    ]


def test_editing_a_superseded_row_does_not_revive_it(kb):
    edit(kb, "tier: 1 @src:cli", "tier: 1 @src:cli ; a guess")
    assert appended(kb) == ["web HAS tier: 1 @src:cli ; a guess", "web HAS tier: 2 @src:cli"]


def test_a_deleted_row_comes_back_with_a_retraction_though_it_is_still_cited(kb):
    kb.text = without(kb.text, 1)
    assert appended(kb) == [f"api HAS owner: red @src:cli{GONE}"]


def test_a_claim_deleted_under_its_id_is_a_deleted_row(kb):
    edit(kb, "api HAS owner: red @src:cli\n", "")
    assert "knowledge.cave:1: note: dropped an id line" in kb.cave("repair", "--dry-run").err
    assert appended(kb) == [f"api HAS owner: red @src:cli{GONE}"]


def test_a_deleted_id_line_comes_back_alone(kb):
    edit(kb, f";@ {uid(2)}\n", "")
    assert appended(kb) == []


def test_deleting_within_a_series_leaves_the_belief_that_the_text_showed(kb):
    kb.text = without(kb.text, 5)
    assert appended(kb) == []
    kb.text = without(kb.text, 6)
    assert appended(kb) == ["web HAS tier: 1 @src:cli"]


def test_lines_left_under_a_deleted_row_do_not_qualify_its_neighbour(kb):
    kb.text = without(kb.text, 2)
    assert appended(kb) == [f"api USES db @src:cli{GONE}"]


def test_a_deleted_citation_comes_back(kb):
    edit(kb, f"  ;@ {uid(6)}\n  BECAUSE web HAS tier: 2 @src:cli\n", "")
    assert kb.cave("repair").lines[0] == "relinked   [00000007] web NEEDS db @src:cli"
    assert appended(kb) == []


def test_a_copied_block_is_a_new_claim_and_retracts_nothing(kb):
    kb.text += annotate("1 app HAS owner: red @src:cli\n5 web HAS tier: 3 @src:cli")
    assert appended(kb) == ["app HAS owner: red @src:cli", "web HAS tier: 3 @src:cli"]


def test_typed_lines_get_ids(kb):
    kb.text += "db IS store\n  WHEN up\n"
    assert appended(kb) == ["db IS store @src:cli", "  WHEN up @src:cli"]


def test_the_layout_of_other_tools_deletes_nothing(kb):
    kb.text = without(without(kb.text, 1), 6)
    assert appended(kb) == []


def test_a_lost_file_and_no_retract_bring_rows_back_believed(kb):
    (kb.path / "knowledge.cave").unlink()
    assert appended(kb) == []
    kb.text = ""
    assert appended(kb) == []
    kb.text = without(kb.text, 1)
    assert appended(kb, "--no-retract") == []


def test_deleting_the_only_row_retracts_it(repo):
    repo.record("a USES b")
    repo.text = ""
    mended(repo)
    assert repo.claims() == ["a USES b @src:cli", f"a USES b @src:cli{GONE}"]


def test_uncommitted_rows_may_be_edited(kb):
    kb.add("a USES b")
    edit(kb, "a USES b", "a USES c")
    assert appended(kb) == ["a USES c @src:cli"]


def test_editing_an_uncommitted_row_that_is_cited_is_an_update(kb):
    kb.text += annotate("8 a HAS n: 2\n9 b IS c\n  8 BECAUSE a HAS n: 1")
    assert appended(kb) == ["a HAS n: 1", "b IS c", "  BECAUSE a HAS n: 1", "a HAS n: 2"]


def test_a_row_older_than_its_inverse_retracts_no_other_series(repo):
    text = annotate("1 a OWNED-BY b\n2 OWNS REVERSE OWNED-BY\n3 b OWNS a")
    repo.text = text
    repo.save()
    repo.text = without(text, 1)
    assert "a OWNED-BY b stays current" in repo.cave("repair").err
    assert repo.text == text


def test_a_dry_run_writes_nothing(kb):
    edit(kb, "owner: red", "owner: blue")
    text = kb.text
    steps = kb.cave("repair", "--dry-run", "--json").json("repair")["steps"]
    assert [(s["action"], s.get("of")) for s in steps] == [("restored", None), ("appended", uid(1))]
    assert kb.text == text


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("web HAS tier: 1 @src:cli @ 90", "knowledge.cave:10: "),
        ("web HAS tier: 1,5 @src:cli", "knowledge.cave:10: "),
        ("web", "knowledge.cave:10: "),
        ("web HAS tier: 1 @src:cli\n; stray\n", "knowledge.cave:11: this comment belongs to no"),
    ],
)
def test_a_line_that_only_a_person_can_mend_is_named(kb, new, message):
    edit(kb, "web HAS tier: 1 @src:cli", new)
    text = kb.text
    assert message in kb.cave("repair", status=1).err
    assert kb.text == text


def test_a_file_saved_on_windows_is_no_edit(kb):
    kb.text = "\ufeff" + kb.text.replace("\n", " \r\n") + "\r\n"
    assert appended(kb) == []


def test_a_retraction_that_breaks_a_shape_is_reported(kb):
    kb.record("service EXPECTS owner", "api IS service")
    kb.text = without(kb.text, 1)
    assert "api has no owner" in kb.cave("repair", status=1).err


def test_committed_damage_is_mended_from_an_earlier_commit(kb):
    good = kb.git("rev-parse", "HEAD").out.strip()
    edit(kb, "USES db", "USES cache")
    kb.save()
    kb.text = without(kb.text, 1).partition(f";@ {uid(7)}")[0]
    kb.save()
    meant = beliefs(kb)
    assert "repair --from" in kb.cave("gate", f"{good}..", status=1).err
    assert len(appended(kb, "--from", good)) == 6
    assert beliefs(kb) == meant
    assert kb.cave("repair").out == "nothing to repair\n"
    kb.commit()
    kb.cave("gate", f"{good}..")
    assert kb.cave("repair", "--from", good).out == "nothing to repair\n"


def test_a_committed_segment_comes_back_as_it_was(kb):
    kb.cave("init", "--layout", "segments")
    kb.record("a HAS size: 1", "a USES b")
    (segment,) = (kb.path / "knowledge.d").iterdir()
    text = segment.read_text()
    segment.write_text(text.replace("size: 1", "size: 2").rpartition(";@")[0])
    meant = beliefs(kb)
    mended(kb)
    assert (segment.read_text(), kb.text, beliefs(kb)) == (text, annotate(BASE), meant)
    kb.save()
    segment.unlink()
    mended(kb)
    assert not kb.git("status", "--porcelain").out


def test_rows_that_moved_between_files_are_not_missing(kb):
    kb.cave("init", "--layout", "segments")
    kb.record("a USES b")
    kb.record("a USES c")
    kb.cave("pack")
    assert kb.cave("repair").out == "nothing to repair\n"


def test_a_row_that_another_segment_cites_keeps_its_qualifiers(repo):
    first = annotate("1 a USES b\n  2 WHEN up")
    repo.write("knowledge.d/one.cave", first)
    repo.write("knowledge.d/two.cave", annotate("1 a USES b\n3 c IS d\n  1 BECAUSE a USES b"))
    repo.save()
    repo.write("knowledge.d/one.cave", "")
    assert [step["action"] for step in mended(repo)["steps"]] == ["restored"]
    assert (repo.read("knowledge.d/one.cave"), repo.text) == (first, "")


@pytest.mark.parametrize("seed", range(6))
def test_after_any_edits_the_beliefs_are_those_of_the_edited_text(repo, seed):
    rng = random.Random(seed)

    def claim():
        return f"s{rng.randrange(4)} HAS n: {rng.randrange(3)}{rng.choice(['', '', ' @ 0%'])}"

    rows = {n: claim() for n in range(24)}
    repo.text = nested(rows)
    repo.save()
    gone = set(rng.sample(sorted(rows), 5))
    kept = {n: rows[n] for n in rows if gone.isdisjoint((n, n - n % 3))}
    repo.text = nested(kept | {n: claim() for n in rng.sample(sorted(kept), 4)})
    meant = beliefs(repo)
    mended(repo)
    assert beliefs(repo) == meant
    assert repo.text.startswith(nested(rows))


def nested(rows):
    """Two qualifiers under every third row."""
    return annotate("\n".join(f"  {n} WHEN {c}" if n % 3 else f"{n} {c}" for n, c in rows.items()))


@pytest.mark.parametrize("row", [1, 2, 5])
def test_a_claim_typed_under_an_id_line_does_not_take_that_id(kb, row):
    edit(kb, f"{uid(row)}\n", f"{uid(row)}\nnew IS typed\n")
    assert "hint: run: cave-git repair" in kb.cave("fmt", status=1).err
    assert appended(kb) == ["new IS typed @src:cli"]


@pytest.mark.parametrize("row", [5, 6])
def test_fmt_does_not_make_a_new_row_of_one_that_lost_its_id_line(kb, row):
    edit(kb, f"\n;@ {uid(row)}\n", "\n")
    text = kb.text
    refusal = kb.cave("fmt", status=1).err
    assert refusal.startswith(
        f"knowledge.cave:{2 * row - 1}: this is the committed row 0000000{row}"
    )
    assert kb.text == text
    assert appended(kb) == []
