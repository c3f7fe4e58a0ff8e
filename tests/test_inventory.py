"""The inventory of stored and printed formats is up to date, and leaves none out."""

import json
import shutil

import click
import pytest
from jsonschema import Draft202012Validator

from cave_git.cli import cli
from docs import inventory, make_schemas


def prints_json(command):
    if isinstance(command, click.Group):
        children = (command.get_command(None, name) for name in command.list_commands(None))
        if any(map(prints_json, children)):
            return True
    return any(
        "--json" in p.opts or "json" in getattr(p.type, "choices", ()) for p in command.params
    )


def test_it_is_up_to_date():
    for name, text in inventory.files().items():
        kept = (inventory.SCHEMAS / name).read_text(encoding="utf-8")
        assert kept == text, "if the change is meant, run: make generated"


def test_every_command_that_prints_json_has_a_schema():
    described = {name for entry in inventory.entries() for name in entry.get("commands", ())}
    printing = {
        name for name in cli.list_commands(None) if prints_json(cli.get_command(None, name))
    }
    assert "query" in printing
    assert printing - described == set()


def test_the_schemas_are_those_of_the_result_types():
    kept = {path.name: path.read_text("utf-8") for path in inventory.SCHEMAS.glob("*.json")}
    assert kept == make_schemas.files(), "if the change is meant, run: make generated"


def test_every_schema_is_valid():
    for path in inventory.SCHEMAS.glob("*.json"):
        Draft202012Validator.check_schema(json.loads(path.read_bytes()))


@pytest.mark.parametrize("name", ["record.json", "store.sql"])
def test_a_changed_schema_changes_the_digest_and_line_endings_do_not(tmp_path, name):
    path = shutil.copytree(inventory.SCHEMAS, tmp_path / "schemas") / name
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    assert inventory.files(path.parent) == inventory.files()
    path.write_bytes(path.read_bytes().replace(b"importance", b"weight"))
    assert inventory.files(path.parent)["inventory.sha256"] != inventory.files()["inventory.sha256"]
