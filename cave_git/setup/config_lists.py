"""Adds an item to a top-level list of another tool's configuration, and takes it out again.

The rest of the file keeps every byte, which no YAML library's writer would do.
"""

import json
import tomllib
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from cave_git.setup.hooks import marked, without_block

_BOM = "\ufeff"


def load(path: Path, data: bytes) -> dict[str, Any] | None:
    """The settings in a YAML, JSON or TOML file, or None if it does not hold any."""
    try:
        text = data.decode("utf-8-sig")
        settings = tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError):
        return None
    return {} if settings is None else settings if isinstance(settings, dict) else None


def added(path: Path, data: bytes, key: str, item: str) -> bytes | None:
    """Put `item`, given as YAML, first in the list. Returns None unless that is the only effect."""
    if (before := load(path, data)) is None or not isinstance(before.get(key, []), list):
        return None
    text = data.decode("utf-8-sig")
    place, new = _insertion(path, text, key, item)
    if "\r\n" in text:
        new = new.replace("\n", "\r\n")
    bom = _BOM if data.startswith(_BOM.encode()) else ""
    result = (bom + text[:place] + new + text[place:]).encode()
    expected = before | {key: [yaml.safe_load(item), *before.get(key, [])]}
    return result if load(path, result) == expected else None


def removed(data: bytes, key: str, item: str) -> bytes:
    """Undo `added`."""
    value, rest = _inline(item), unmarked(data)
    inline = {f'"{key}": [{value}], ': "", f"[{value}, ": "[", f"[{value}]": "[]"}
    for ours, theirs in inline.items():
        rest = rest.replace(ours.encode(), theirs.encode())
    return rest


def unmarked(data: bytes) -> bytes:
    """Leave out the lines between our marks, which may follow a byte-order mark."""
    body = data.removeprefix(_BOM.encode())
    return data.removesuffix(body) + without_block(body)


def _insertion(path: Path, text: str, key: str, item: str) -> tuple[int, str]:
    """The offset at which to insert, and what."""
    value = _inline(item)
    if path.suffix == ".toml":
        return 0, marked(f"{key} = [{value}]\n")
    lines = f"- {indent(item, '  ').strip()}\n"
    root = yaml.compose(text)
    listing = next((node for name, node in root.value if name.value == key), None) if root else None
    if listing and listing.flow_style:
        return listing.start_mark.index + 1, f"{value}, " if listing.value else value
    if listing:
        start = listing.start_mark
        return start.index - start.column, indent(marked(lines), " " * start.column)
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        return root.start_mark.index + 1, f'"{key}": [{value}], '
    return root.start_mark.index if root else 0, marked(f"{key}:\n{indent(lines, '  ')}")


def _inline(item: str) -> str:
    return json.dumps(yaml.safe_load(item))
