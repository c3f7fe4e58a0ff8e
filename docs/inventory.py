"""Writes schemas/inventory.jsonl and its SHA-256 from the code: python -m docs.inventory

A schema belongs to the command that it is named after, and to those that its description names,
as in "The output of add and import with --json."
"""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cave_git.cli import cli
from cave_git.engine.record_types import FAMILIES

SCHEMAS = Path(__file__).parent.parent / "schemas"
INVENTORY = "inventory.jsonl"

_OUTPUT_OF = re.compile(r"The output of ([^.:]*)")


def files(schemas: Path = SCHEMAS) -> dict[str, str]:
    """The text of each generated file, by name. The digest is in the form of `sha256sum`."""
    text = "".join(json.dumps(entry) + "\n" for entry in entries(schemas))
    return {INVENTORY: text, "inventory.sha256": f"{_sha256(text)}  {INVENTORY}\n"}


def entries(schemas: Path = SCHEMAS) -> Iterator[dict[str, object]]:
    for family in FAMILIES:
        yield {"kind": "record", "name": family.name, "form": family.form}
    for path in sorted([*schemas.glob("*.json"), *schemas.glob("*.sql")], key=lambda p: p.name):
        text = path.read_text(encoding="utf-8")
        entry = _described(path.stem, json.loads(text)) if path.suffix == ".json" else {}
        yield {"kind": path.suffix[1:], "name": path.name, **entry, "sha256": _sha256(text)}


def _described(stem: str, schema: dict[str, Any]) -> dict[str, object]:
    properties = schema.get("properties", {})
    fixed = {
        name: properties[name].get("const") for name in ("format", "version") if name in properties
    }
    words = re.findall(r"[\w-]+", "".join(_OUTPUT_OF.findall(schema.get("description", ""))))
    return {**fixed, "commands": sorted({stem, *words} & set(cli.list_commands(None)))}


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


if __name__ == "__main__":
    for name, text in files().items():
        (SCHEMAS / name).write_bytes(text.encode())
