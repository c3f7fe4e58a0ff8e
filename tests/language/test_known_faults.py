"""Where another CAVE implementation loses or changes a claim, and we must not."""

import pytest

from cave_git.errors import Severity
from cave_git.text import reader, writer
from tests.language.typed import Typed, claim, valid
from tests.support import annotate, uid


def test_a_tiny_confidence_is_not_rounded_to_a_retraction():
    assert str(claim("a IS b @ 0.004%")) == "a IS b @ 0.004%"


@pytest.mark.parametrize(
    "text",
    [
        "a IS b\n  WHEN mode = night",
        "x USED-BY WHEN",
        "x USED-BY NOT-A",
        "a IS b\n  @claim needs NOT x",
    ],
)
def test_an_awkward_claim_reads_back(text):
    graph = valid(text).intake.graph
    assert reader.read("out", writer.write(graph)).checked().graph == graph


@pytest.mark.parametrize("line", ["ns:x PART-OF y", "@claim NOT PART-OF y", "x USED-BY <<<<<<<"])
def test_a_claim_that_would_read_back_as_another_is_refused(line):
    typed = Typed(line)
    assert (typed.faults, typed.lines) == ([(1, Severity.ERROR)], [])


def test_a_warning_does_not_excuse_a_claim_from_reading_back():
    typed = Typed("a FOLLOWS size:#")
    assert (max(typed.faults), typed.lines) == ((1, Severity.ERROR), [])


def test_a_lone_quote_does_not_pull_the_comment_into_the_value():
    pipe = claim('pipe HAS size: 5" ; note')
    assert (pipe.value, pipe.comment) == ('5"', "note")
    assert str(pipe) == '; note\npipe HAS size: 5"'  # which the others read alike


def test_two_inch_marks_that_hide_a_comment_are_refused():
    assert Typed('pipe HAS size: 5" ; not 6"').faults == [(1, Severity.WARNING)]


def test_a_byte_order_mark_before_a_comment():
    assert valid("\ufeff; why\na IS b").lines == ["a IS b ; why"]


def test_a_name_that_reads_as_a_number_gets_a_note():
    typed = valid('login USES 2FA\nlogin USES "3DS"')
    assert [(note.line, note.hint) for note in typed.problems] == [
        (1, 'write "2FA" if it is a name')
    ]


@pytest.mark.parametrize("flags", [[], ["--tx"]])
def test_importing_an_export_does_not_revive_a_cited_row(folder, flags):
    text = "1 a HAS n: 1\n2 a HAS n: 2\n3 a IS small\n  1 BECAUSE a HAS n: 1"
    folder.cave("sync", "--db", "a.db", "-", "--no-record", input=annotate(text))
    folder.cave("import", "--db", "b.db", input=folder.cave("export", "--db", "a.db", *flags).out)
    current = folder.cave("export", "--db", "b.db", "--current").out
    assert "a HAS n: 2" in current
    assert "a HAS n: 1" not in current


def test_being_cited_switches_off_no_declaration_and_no_shape(repo):
    repo.text = annotate("""
        1 OWNS REVERSE OWNED-BY
        2 service EXPECTS owner
        3 api IS service
          1 BECAUSE OWNS REVERSE OWNED-BY
          2 BECAUSE service EXPECTS owner
          4 WHEN service EXPECTS repo
    """)
    repo.add("api OWNED-BY red")
    assert repo.claims()[-1] == "red OWNS api @src:cli"
    report = repo.cave("check", "--json", status=1).json("check")
    assert [v["expectation"]["name"] for v in report["violations"]] == ["owner"]


def test_check_links_no_aliases_through_a_literal_and_counts_an_end_once(repo):
    repo.add('a ALIAS "x"', 'b ALIAS "x"', "a HAS n: 1", "b HAS n: 2", "a IS service")
    repo.add("service EXPECTS USES #cardinality:one", "a USES db", "a USES db @src:scan")
    report = repo.cave("check", "--json").json("check")
    assert report["disagreements"] == report["violations"] == []


def test_an_unescaped_source_has_provenance():
    assert valid("a IS b @src:café").intake.origins[uid(1)].provenance.sources == ("café",)
