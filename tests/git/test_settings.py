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
    assert settings.parse(saved.encode()) == settings.Settings("conflict", Level.INTERNAL)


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
