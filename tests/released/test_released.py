"""What each release wrote, every later one must open. Add a folder; never change one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cave_git.git import settings
from cave_git.language.sensitivity import Level
from cave_git.text import reader

EVERYTHING = ("--tx", "--max-sensitivity", "restricted")
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/knowledge.cave"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, repo):
    shutil.copytree(request.param, repo.path, dirs_exist_ok=True)
    repo.save()
    return repo


def test_there_is_a_first_release():
    assert RELEASES[0].name == "0.1.0"


def test_the_text_is_still_in_the_layout_and_takes_a_commit(old):
    old.cave("fmt", "--check")
    old.add("web RUNS shop")
    old.commit()


def test_the_text_and_the_store_hold_the_same_rows_under_the_same_keys(old):
    text = old.cave("export", *EVERYTHING).out
    assert old.cave("export", *EVERYTHING, "--db", "store.db").out == text
    with closing(sqlite3.connect(old.path / "store.db")) as connection:
        keys = dict(connection.execute("SELECT id, claim_key FROM cave_claim"))
    rows = reader.read("export", text.encode()).checked().graph.rows
    assert {id: row.claim.key for id, row in rows.items()} == keys


@pytest.mark.parametrize("where", [[], ["--db", "store.db"]], ids=["text", "store"])
def test_verbs_rules_actions_and_judgements_are_still_in_force(old, where):
    assert "team-red" in old.cave("query", "api OWNED-BY ?team", *where).out
    old.cave("derive", "--check", *where)
    old.cave("add", "-c", "power NEEDS grid", *where)
    assert "api NEEDS grid" in old.cave("derive", *where).out
    assert "version: 2.0.1" in old.cave("act", "deploy", "service=api", "version=2.0.1", *where).out
    assert "deploy CAUSE outage @ 40% (disputed)" in old.cave("hypothesis", "list", *where).out


def test_the_settings(old):
    assert settings.parse(old.read(".cave.toml").encode()) == settings.Settings(
        on_divergence="conflict",
        max_sensitivity=Level.RESTRICTED,
        require_derived=True,
        layout="segments",
    )
