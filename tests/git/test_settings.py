"""`.cave.toml`, as people save it."""

import pytest

from cave_git.errors import InputError
from cave_git.git import settings
from cave_git.language.sensitivity import Level

CLEAN = '# Café\non-divergence = "conflict"\nmax-sensitivity = "internal"\n'


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", " \r\n\r\n"), CLEAN.replace('"', "'").rstrip()],
)
def test_the_same_settings(saved):
    expected = settings.Settings(on_divergence="conflict", max_sensitivity=Level.INTERNAL)
    assert settings.parse(saved.encode()) == expected


@pytest.mark.parametrize(
    ("saved", "line", "cause"),
    [
        (CLEAN.encode("utf-16"), 1, "not UTF-8"),
        (CLEAN.replace('"conflict"', "“conflict”").encode(), 2, "quotation mark"),
        (CLEAN.replace(' "internal', '\u00a0"internal').encode(), 3, "no-break space"),
        (CLEAN.replace('"conflict"', "conflict").encode(), 2, "not valid TOML"),
        (CLEAN.replace("max-", "max_").encode(), 3, "max_sensitivity is not a setting"),
        (CLEAN.replace("internal", "Internal").encode(), 3, "cannot be 'Internal'"),
        (b"layout = " + b"[" * 2000, 1, "not valid TOML"),
        (b"layout = " + b"9" * 5000, 1, "not valid TOML"),
    ],
    ids=range(8),
)
def test_refused_by_cause(saved, line, cause):
    with pytest.raises(InputError) as refusal:
        settings.parse(saved)
    (problem,) = refusal.value.problems
    assert (problem.line, cause in problem.message) == (line, True)


TABLES = '''\
# The team's rules
[[invariant]]
name = "a"  # [not a table]
forbid = """
[[invariant]]
level = 1"""

[[ invariant ]]
  "name" = 'b'
forbid = "?s NEEDS+ ?s"
level = "warning"
'''


@pytest.mark.parametrize("saved", [TABLES, "\ufeff" + TABLES.replace("\n", "\r\n")])
def test_an_entry_knows_the_place_of_each_key(saved):
    first, second = settings.parse(saved.encode()).invariant
    assert second == settings.InvariantEntry("b", "?s NEEDS+ ?s", level="warning")
    assert [first.place(key).line for key in ("name", "forbid", "level")] == [3, 4, 2]
    assert [second.place(key) for key in ("name", "level")] == [(9, 3, 12), (11, 1, 9)]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ('"warning"', '"loud"', (11, 9, "bad-setting")),
        ("'b'", "3", (9, 12, "bad-setting")),
        ('level = "warning"', ' layout = "single"', (11, 2, "unknown-setting")),
        ('forbid = "?s NEEDS+ ?s"', "", (8, 4, "missing-setting")),
        (TABLES, '[invariant]\nname = "a"', (1, 12, "bad-setting")),
        (TABLES, '\ninvariant = [{name = "a", forbid = 1}]', (2, 13, "bad-setting")),
    ],
    ids=range(6),
)
def test_a_key_of_an_entry_is_refused_at_its_own_place(old, new, found):
    with pytest.raises(InputError) as refusal:
        settings.parse(TABLES.replace(old, new).encode())
    assert [(p.line, p.column, p.code) for p in refusal.value.problems] == [found]


def test_a_new_setting_goes_above_the_tables():
    once = settings.changed(TABLES.encode(), "layout", "segments")
    assert once.decode() == f'layout = "segments"\n\n{TABLES}'
    assert settings.changed(once, "layout", "single") == once.replace(b"segments", b"single")
