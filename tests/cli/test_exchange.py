"""export and sync."""

import pytest

from cave_git.language.document import MAX_LINE
from tests.strategies import PAYLOAD
from tests.support import CAVE_GIT, annotate, uid

EVERYTHING = ("--tx", "--max-sensitivity", "restricted")
TEXT = annotate("""
    1 api HAS owner: red #sensitivity:public
      2 WHEN peak
    3 api HAS owner: blue
    4 db HAS risk: low #sensitivity:public
    5 db HAS risk: high #sensitivity:confidential
    6 db NEEDS audit #sensitivity:public
      5 BECAUSE db HAS risk: high #sensitivity:confidential
""")


@pytest.fixture
def full(repo):
    repo.text = TEXT
    return repo


def test_a_complete_export_is_the_file(full):
    result = full.cave("export", *EVERYTHING)
    assert (result.out, result.err) == (TEXT, "")
    assert full.cave("export", *EVERYTHING, "--json").json("export")["text"] == TEXT


def test_a_ceiling_hides_rows_and_their_edges_and_says_so(full):
    result = full.cave("export", "--max-sensitivity", "public")
    assert [line.partition(" #")[0] for line in result.lines] == [
        "api HAS owner: red",
        "db HAS risk: low",
        "db NEEDS audit",
    ]
    assert "rows above public are left out" in result.err


def test_current_keeps_conditions_and_never_revives_what_a_hidden_row_replaced(full):
    assert full.cave("export", "--current").lines == [
        "api HAS owner: blue",
        "  WHEN peak",
        "db NEEDS audit #sensitivity:public",
    ]


def test_export_of_a_revision_to_a_file(full):
    full.save()
    full.add("later IS here")
    assert full.cave("export", *EVERYTHING, "--rev", "HEAD", "--out", "old.cave").out == ""
    assert full.read("old.cave") == TEXT


def test_export_does_not_overwrite_what_it_reads(full):
    full.cave("export", "--out", "knowledge.cave", status=1)
    assert full.text == TEXT
    result = full.run("sh", "-c", '"$@" > knowledge.cave', "sh", *CAVE_GIT, "export", status=1)
    assert "git restore knowledge.cave" in result.err


def test_a_stale_store_is_not_exported_over_newer_rows(full):
    full.cave("sync", "--db", "work.db", "knowledge.cave", "--no-record")
    full.cave("add", "--db", "work.db", "-c", "mine IS new")
    full.add("pulled IS new")
    export = ("export", "--db", "work.db", *EVERYTHING, "--out", "knowledge.cave")
    assert "holds rows that this export lacks" in full.cave(*export, status=1).err
    full.cave("sync", "--db", "work.db", "knowledge.cave", "--no-record")
    full.cave(*export)
    assert full.claims()[6:] == ["mine IS new @src:cli", "pulled IS new @src:cli"]


@pytest.mark.parametrize("source", ["-", "laptop.cave", "laptop.db"])
def test_sync_keeps_ids_records_the_merge_and_is_idempotent(repo, source):
    repo.write("laptop.cave", TEXT)
    repo.cave("sync", "--db", "laptop.db", "laptop.cave", "--no-record")
    document = repo.cave("sync", source, "--json", input=TEXT).json("sync")
    name = "stdin" if source == "-" else "laptop"
    record = f"store/{name} SYNCED-INTO store/knowledge @src:sync ; +6 claim(s), +2 edge(s)"
    assert (document["merged"], document["edges"], document["record"]) == (6, 2, record)
    assert repo.text.startswith(TEXT)
    assert repo.claims()[7:] == [record]
    assert (
        repo.cave("sync", source, input=TEXT).out == "merged 0 rows and 0 edges; 6 already there\n"
    )
    assert len(repo.claims()) == 8


def test_sync_puts_older_rows_and_new_edges_in_their_places(repo):
    repo.text = annotate("1 a IS b\n4 e IS f")
    repo.cave("sync", "-", "--no-record", input=annotate("3 c IS d\n1 a IS b\n  2 WHEN x"))
    assert repo.text == annotate("1 a IS b\n  2 WHEN x\n3 c IS d\n4 e IS f")


def test_labels_become_names(repo):
    repo.cave("sync", "-", "--as", "my laptop; #2", "--into", "@", input=annotate("1 a IS b"))
    assert repo.claims()[-1].startswith("store/my-laptop-2 SYNCED-INTO store/- @src:sync ;")


def test_sync_dry_run(repo):
    assert repo.cave("sync", "-", "--dry-run", input=TEXT).out.startswith("would merge 6 rows")
    assert repo.text == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (annotate("7 x IS y\n3 api HAS owner: green"), "with other content: api HAS owner: blue"),
        (annotate("7 x IS y\n3 api HAS owner: blue ; edited"), "with other content"),
        (f"{annotate('7 x IS y')};@ {uid(3)} {PAYLOAD}\napi HAS owner: blue", "with other content"),
        (annotate("7 x IS y\n7 x IS z"), "also stands for"),
        (annotate("7 x IS y\n\nx IS z"), "cave-git import"),
        (annotate("7 x IS y\n8 x is z"), "read is as IS"),
    ],
)
def test_sync_refuses_the_whole_source(full, text, cause):
    result = full.cave("sync", "-", "--json", input=text, status=1)
    assert [(p["path"], p["line"]) for p in result.json("sync")["problems"]] == [("<stdin>", 4)]
    assert cause in result.err
    assert full.text == TEXT


def test_a_provenance_payload_survives_two_stores(folder):
    text = f";@ {uid(1)} {PAYLOAD}\na IS b\n"
    folder.cave("sync", "--db", "a.db", "-", "--no-record", input=text)
    folder.cave("sync", "--db", "b.db", "a.db", "--no-record")
    assert folder.cave("export", "--db", "b.db", "--tx").out == text


def test_between_stores_the_raw_line_and_the_actor_travel_too(folder):
    added = folder.cave("add", "--db", "a.db", "--json", "-c", "db  USED-BY api @src:wiki")
    folder.cave("sync", "--db", "b.db", "a.db", "--no-record")
    found = folder.cave("query", "--db", "b.db", "--json", "api USES _").json("query")
    (row,) = added.json("append")["rows"]
    assert found["matches"][0]["claim"] == row
    assert (row["claim"]["raw"], row["provenance"]["actors"]) == (
        "db  USED-BY api @src:wiki",
        ["cli"],
    )


def test_an_older_declaration_that_arrives_respells_later_rows(repo):
    repo.text = theirs = annotate("2 api OWNED-BY red")
    repo.cave("sync", "-", "--no-record", input=annotate("1 OWNS REVERSE OWNED-BY"))
    assert repo.claims() == ["OWNS REVERSE OWNED-BY", "red OWNS api"]
    assert "1 already there" in repo.cave("sync", "-", input=theirs).out


def test_provenance_that_the_text_does_not_imply_is_spelt_out(repo):
    repo.cave("add", "--db", "work.db", "-c", "a IS b @src:wiki", "-c", "c IS d")
    repo.cave("sync", "--no-record", "work.db")
    spelt = '{"provenance":{"actors":["cli"],"sources":["wiki"],"runs":[],"domains":[]}}'
    assert [line[40:] for line in repo.text.splitlines()[::2]] == [spelt, ""]
    exported = repo.cave("export", "--tx", "--db", "work.db").out
    assert exported == repo.text
    assert "merged 0 rows" in repo.cave("sync", "--db", "work.db", "knowledge.cave").out
    repo.text = repo.text.replace(f" {spelt}", "")  # as an earlier release left it
    assert "merged 0 rows" in repo.cave("sync", "work.db").out
    assert "merged 0 rows" in repo.cave("sync", "-", input=exported).out


@pytest.mark.parametrize("where", [(), ("--db", "work.db")])
@pytest.mark.parametrize(
    "reason",
    [
        "a\0b",
        "x" * 200_000,
    ],
    ids=["nul", "long"],
)
def test_no_retraction_is_written_that_could_not_be_read_back(repo, where, reason):
    repo.cave("add", *where, "-c", "a IS b")
    assert (
        "nothing was written"
        in repo.cave("retract", *where, "a IS b", "--reason", reason, status=1).err
    )
    assert repo.cave("export", *where).out == "a IS b @src:cli\n"


def test_the_retraction_of_the_longest_claim_can_be_imported(repo):
    [id] = repo.add("a IS " + "b" * (MAX_LINE - len("a IS  @src:cli")))
    repo.cave("retract", id, "--reason", "x" * 2000, status=1)
    repo.cave("retract", id, "--reason", "too long to read")
    for form in ([], ["--tx"]):
        exported = repo.cave("export", *form).out
        assert "would add 2 rows" in repo.cave("import", "--dry-run", input=exported).out
