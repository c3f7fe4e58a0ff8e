"""Lines among other lines: indentation, prefix shorthand, comments and ids."""

import pytest

from cave_git.errors import Severity
from cave_git.text import reader, writer
from tests.language.typed import Typed, valid
from tests.strategies import PAYLOAD
from tests.support import annotate, uid


def test_qualifiers_continuations_and_grouped_claims():
    typed = valid("""
        cart PART-OF shop @prod
          NEEDS redis

             UNLESS offline
                BECAUSE cost > 5 USD
          checkout USES cart
        search EXISTS
          @claim DNS EXISTS
    """)
    assert typed.lines == [
        "shop CONTAINS cart @prod",
        "cart NEEDS redis",
        "offline EXISTS NOT",
        "cost EXCEEDS 5 USD",
        "checkout USES cart",
        "search EXISTS",
        "@claim DNS EXISTS",
    ]
    assert typed.edges == [
        (0, "QUALIFIES", 4),
        (1, "WHEN", 2),
        (2, "BECAUSE", 3),
        (5, "QUALIFIES", 6),
    ]


@pytest.mark.parametrize(
    ("line", "row", "written"),
    [
        ("WHEN peak @eu @ 50% ; why", "peak EXISTS @eu @ 50% ; why", None),
        ('VIA "a proxy"', '"a proxy" EXISTS', None),
        ("UNLESS peak", "peak EXISTS NOT", "WHEN NOT peak"),
        ("UNLESS NOT peak", "peak EXISTS", "WHEN peak"),
        ("UNLESS NOT db IS NOT up", "db IS NOT up", "WHEN NOT db IS up"),
        ("BECAUSE db USED-BY api", "api USES db", "BECAUSE api USES db"),
        ("WHEN load < 5", "load IS-BELOW 5", "WHEN load IS-BELOW 5"),
        ("WHEN load >= 5", "load IS-AT-LEAST 5", "WHEN load IS-AT-LEAST 5"),
        ("WHEN load <= 5", "load IS-AT-MOST 5", "WHEN load IS-AT-MOST 5"),
        ("WHEN load != 5", "load DIFFERS-FROM 5", "WHEN load DIFFERS-FROM 5"),
        ("WHEN @claim NOT EXISTS", "@claim NOT EXISTS", None),
    ],
)
def test_qualifier(line, row, written):
    typed = valid(f"api IS slow\n  {line}")
    assert typed.lines[1] == row
    assert writer.write_plain(typed.intake.graph).decode() == f"api IS slow\n  {written or line}\n"


@pytest.mark.parametrize(
    ("line", "row", "grouped"),
    [
        ("USES TLS", "api USES TLS", False),
        ("CDN EXISTS", "api CDN EXISTS", False),
        ("USES TLS @prod", "api USES TLS @prod", False),
        ("USES NOT TLS", "api USES NOT TLS", False),
        ("USES TLS keys", "api USES TLS-keys", False),
        ("PART-OF shop", "shop CONTAINS api", False),
        ("CDN NEEDS origin", "CDN NEEDS origin", True),
        ("CDN FRONTS origin", "CDN FRONTS origin", True),
        ("@claim USES MEANS calls", "@claim USES MEANS calls", True),
    ],
)
def test_a_line_that_starts_in_capitals(line, row, grouped):
    typed = valid(f"api IS service\n  {line}")
    assert (typed.lines[1], bool(typed.edges)) == (row, grouped)


@pytest.mark.parametrize(
    "text",
    [
        "; first\nWHEN peak",
        "; first\n  USES db",
        "a IS b\n  WHEN",
        "a IS b\n  WHEN NOT",
        "a IS b\n  WHEN load >",
        "a IS b\n  BECAUSE the disk filled",
        "a IS b\n  when peak",
        "a HAS\n  size:",
    ],
)
def test_a_second_line_that_gives_no_claim(text):
    assert Typed(text).faults == [(2, Severity.ERROR)]


def test_an_indented_claim_with_no_parent_is_at_the_top():
    typed = valid(b"    a IS b\n  c IS d")
    assert (typed.lines, typed.edges) == (["a IS b", "c IS d"], [])


def test_prefix_shorthand():
    typed = valid("""
        api HAS ; a header's comment is dropped
          on-call:
            ; kept
            red @mon

            blue @tue
          tier: 1
            WHEN
              peak
              NOT holiday
    """)
    assert typed.lines == [
        "api HAS on-call: red @mon ; kept",
        "api HAS on-call: blue @tue",
        "api HAS tier: 1",
        "peak EXISTS",
        "holiday EXISTS NOT",
    ]
    assert typed.edges == [(2, "WHEN", 3), (2, "WHEN", 4)]
    assert typed.intake.origins[uid(3)].raw == "api HAS tier: 1"


@pytest.mark.parametrize(
    ("text", "comment"),
    [
        ("; one\n    ;  two\na IS b ; three", "one\n two\nthree"),
        (";\n; one\n;\n; two\n;\na IS b", "one\n\ntwo"),
        ("; dropped\n\na IS b", None),
        ("; dropped\na IS\n  b", None),
        (f"; one\n;@ {uid(1)}\n; two\na IS b", "one\ntwo"),
    ],
)
def test_comment_block(text, comment):
    assert [claim.comment for claim in valid(text).claims] == [comment]


def test_a_long_comment_is_written_above_the_id():
    graph = valid("; one\n;\na IS b ; two").intake.graph
    assert writer.write(graph).decode() == f"; one\n;\n;@ {uid(1)}\na IS b ; two\n"


def test_the_raw_line_is_as_typed_with_its_comments_and_without_the_stamp():
    origins = valid("a IS b\n  ; why\n  PART-OF  c\r\n", actor="cli").intake.origins
    assert origins[uid(2)].raw == "  ; why\n  PART-OF  c"


def test_a_restated_row_is_one_row_with_each_edge():
    text = annotate("1 a IS b\n2 c IS d\n  1 BECAUSE a IS b\n3 e IS f\n  1 VIA a IS b")
    graph = reader.read("in", text.encode()).checked().graph
    assert len(graph.rows) == 3
    assert graph.edges == {(uid(2), "BECAUSE", uid(1)), (uid(3), "VIA", uid(1))}


def test_ids_stand_above_the_leaves_of_prefix_shorthand():
    graph = reader.read("in", annotate("a USES\n  1 b\n  2 c").encode()).checked().graph
    assert writer.write(graph).decode() == annotate("1 a USES b\n2 a USES c")


def test_a_provenance_payload_is_kept_as_found_and_replaces_inference():
    text = f";@ {uid(1)} {PAYLOAD}\na IS b @src:diary\n".encode()
    graph = reader.read("in", text).checked().graph
    assert graph.rows[uid(1)].provenance == (("cli",), (), (), ())
    assert writer.write(graph) == text


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a IS b", 1, "no id"),
        (f";@ {uid(1)}\n", 1, "no claim under it"),
        (f";@ {uid(1)}\n;@ {uid(2)}\na IS b", 1, "no claim under it"),
        (f";@ {uid(1)}\na USES\n  ;@ {uid(2)}\n  b", 1, "no claim under it"),
        (f";@ {uid(1)}\napi", 2, "no verb"),
        (f";@ {uid(0xAB).upper()}\na IS b", 2, "UUIDv7"),
        (f";@ {uid(1).replace('-7000-', '-4000-')}\na IS b", 2, "UUIDv7"),
        (f';@ {uid(1)} {{"provenance": {{}}}}\na IS b', 2, "provenance"),
        (f";@ {uid(1)} {PAYLOAD.replace('cli', '')}\na IS b", 2, "provenance"),
        (annotate("1 a IS b\n1 a IS c"), 4, "also stands for: a IS b"),
        (annotate("1 a IS b\n======="), 3, "conflict marker"),
    ],
)
def test_annotated_text_is_refused_with_one_cause(text, line, cause):
    (problem,) = reader.read("in", text.encode()).problems
    assert problem.line == line
    assert cause in problem.message


def test_the_lines_under_an_unreadable_one_do_not_fall_to_another_claim():
    typed = Typed("a IS b\nc IS d\0\n  NEEDS e\nf IS g")
    assert typed.lines == ["a IS b", "f IS g"]
    assert str(typed.problems[1]) == "in:3: this is under line 2, which cannot be read"
