"""add, import and parse."""

import pytest

from cave_git.text import reader
from tests.support import Repo, annotate, uid

BAD = """\
api IS service
api IS up @ 90
api
web HAS p99: 2,5
  WHEN the disk filled
"""


def test_files_then_inline_claims_are_stamped_in_order(repo):
    repo.write("a.cave", "api IS service\n  WHEN peak\n")
    repo.write("b.cave", "db USED-BY api @src:scan\n")
    result = repo.cave("add", "a.cave", "b.cave", "-c", "x IS y", "-c", "  NEEDS z", "--json")
    document = result.json("append")
    assert [row["canonical"] for row in document["rows"]] == repo.claims()
    assert repo.claims() == [
        "api IS service @src:cli",
        "peak EXISTS @src:cli",
        "api USES db @src:scan",
        "x IS y @src:cli",
        "x NEEDS z @src:cli",
    ]
    assert document["edges"] == 1


def test_from_a_subfolder_and_standard_input(repo):
    below = Repo(repo.write("docs/deep/note", "").parent)
    result = below.cave("add", input="api USES db ; why")
    (id,) = reader.read("", repo.text.encode()).graph.rows
    assert result.lines == [f"+ [{id[-8:]}] api USES db @src:cli ; why", "added 1 row"]
    assert repo.text == f";@ {id}\napi USES db @src:cli ; why\n"


def test_a_declaration_holds_for_later_runs(repo):
    repo.add("OWNS REVERSE OWNED-BY")
    repo.add("api owned-by red")
    assert repo.claims()[-1] == "red OWNS api @src:cli"


def test_a_new_id_sorts_after_a_row_from_the_future(repo):
    future = "0fffffff-0000-7000-8000-000000000000"
    repo.text = f";@ {future}\na IS b\n"
    assert repo.add("c IS d")[0] > future


def test_a_burst_does_not_run_ahead_of_the_next_clone(repo, tmp_path):
    repo.cave("add", input="".join(f"s{n} IS up\n" for n in range(5000)))
    (later,) = Repo.create(tmp_path / "other").add("a IS b")
    assert max(reader.read("", repo.text.encode()).graph.rows) < later


@pytest.mark.parametrize("command", ["add", "import", "parse"])
def test_every_problem_of_every_input_in_one_run_and_nothing_written(repo, command):
    repo.add("a IS b")
    before = repo.text
    repo.write("bad.cave", BAD)
    repo.write("old.cave", "a IS b\ncafé IS open\n".encode("cp1252"))
    result = repo.cave(command, "bad.cave", "old.cave", "-c", "x USES", status=1)
    assert [line for line in result.err.splitlines() if not line.startswith(" ")] == [
        "-c:1: nothing follows USES",
        "bad.cave:2: @ needs a percentage",
        "bad.cave:3: no verb follows api",
        "bad.cave:4: 2,5 has a decimal comma",
        "bad.cave:5: WHEN takes one name, a claim or a comparison",
        "old.cave:2: the text is not UTF-8",
    ]
    assert result.err.count("\n  hint: ") == 6
    assert (result.out, repo.text) == ("", before)


def test_a_missing_file_refuses_the_others_too(repo):
    repo.write("good.cave", "a IS b")
    result = repo.cave("add", "good.cave", "api USES db", status=1)
    assert "to give a claim inline, use -c" in result.err
    assert repo.text == ""


def test_lenient_keeps_the_valid_lines_and_reports_the_rest(repo):
    document = repo.cave("import", "--lenient", "--json", input=BAD).json("append")
    assert [problem["line"] for problem in document["problems"]] == [2, 3, 4, 5]
    assert repo.claims() == ["api IS service", "api IS up", "web HAS p99: 2,5"]


@pytest.mark.parametrize("line", ["\ta IS b", "a HAS size 5", "a IS b ! !", "a uses b"])
def test_a_sure_repair_goes_through_with_a_note_unless_strict(repo, line):
    repo.cave("add", "--strict", input=line, status=1)
    assert repo.text == ""
    assert repo.cave("add", input=line).err.startswith("<stdin>:1: note: read ")
    assert len(repo.claims()) == 1


def test_strict_with_lenient_is_wrong_usage(repo):
    repo.cave("add", "--strict", "--lenient", "-c", "a IS b", status=2)


def test_a_dry_run_writes_nothing(repo):
    assert repo.cave("add", "--dry-run", "-c", "a IS b").lines[-1] == "would add 1 row"
    assert repo.cave("add", "--dry-run", "--db", "new.db", "-c", "a IS b", "--json").json("append")
    assert repo.git("status", "--porcelain").out == ""


def test_a_long_result_says_that_it_is_cut_short(repo):
    lines = repo.cave("add", input="".join(f"s{n} IS up\n" for n in range(25))).lines
    assert lines[-2:] == ["  … and 5 more", "added 25 rows"]


def test_check_refuses_new_violations_only(repo):
    repo.add("service EXPECTS owner", "old IS service")
    before = repo.text
    refused = repo.cave("add", "--check", input="a IS b\nweb IS service", status=1)
    assert refused.err.startswith("<stdin>:2: web has no owner, but service EXPECTS owner\n")
    assert repo.text == before
    repo.cave("add", "--check", input="web IS service\nweb HAS owner: red")


def test_a_retraction_that_misses_its_series_gets_a_note(repo):
    repo.add("api USES db @src:scan", "api USES cache")
    claims = "api USES db @ 0%\napi USES cache @ 0%\nweb IS up\nweb IS up @ 0%"
    notes = repo.cave("add", "--json", input=claims).json("append")["problems"]
    assert [(note["line"], note["message"][:21]) for note in notes] == [
        (1, "this retracts nothing")
    ]


def test_import_does_not_stamp_and_gives_new_ids(repo):
    repo.cave("import", input=annotate("1 a IS b\n2 c IS d\n  1 BECAUSE a IS b"))
    assert repo.claims() == ["a IS b", "c IS d"]
    assert uid(1) not in repo.text
    assert "  BECAUSE a IS b\n" in repo.text


def test_a_damaged_text_is_not_appended_to(repo):
    repo.text = damaged = annotate("<<<<<<< ours\n1 a IS b\n=======\n2 c IS d\n>>>>>>> theirs")
    result = repo.cave("add", "-c", "e IS f", status=1)
    assert result.err.startswith("knowledge.cave:1: a merge conflict marker\n")
    assert repo.text == damaged


def test_cave_db_names_a_store_in_place_of_the_text(repo):
    repo.cave("add", "-c", "a IS b", env={"CAVE_DB": "work.db"})
    assert repo.text == ""
    assert repo.cave("export", "--db", "work.db").lines == ["a IS b @src:cli"]


def test_a_claim_cannot_act_on_the_terminal(repo):
    assert "\x1b" not in repo.cave("add", "-c", 'a IS "\x1b[2J"').out
    assert '"\x1b[2J"' in repo.text


def test_parse_prints_canonical_text_and_needs_no_repository(folder):
    text = "db USED-BY api @ 50.0% @prod\n  UNLESS load > 5\n"
    assert folder.cave("parse", input=text).lines == [
        "api USES db @prod @ 50%",
        "  WHEN NOT load EXCEEDS 5",
    ]
    document = folder.cave("parse", "--json", input=text).json("parse")
    assert [claim["line"] for claim in document["claims"]] == [1, 2]
    assert document["edges"] == [{"parent": 0, "role": "WHEN", "child": 1}]


def test_parse_gives_its_problems_as_json(folder):
    document = folder.cave("parse", "--json", input=BAD, status=1).json("parse")
    severities = [problem["severity"] for problem in document["problems"]]
    assert severities == ["warning", "error", "warning", "error"]
