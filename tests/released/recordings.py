"""The files in RELEASE/calls: one for each scenario, with a line for each part of a result.

A stored row comes up in many results, so it is written once, in rows.json, and `{"$row": NAME}`
stands for it elsewhere.
"""

import hashlib
import json
from pathlib import Path

HERE = Path(__file__).parent
ROWS = "rows"


def releases():
    return sorted(path.parent.name for path in HERE.glob("*/calls"))


def scenarios(release):
    return sorted({path.stem for path in (HERE / release / "calls").glob("*.json")} - {ROWS})


def load(release, scenario):
    """The result of each call, by the call's name."""
    rows = json.loads(_path(release, ROWS).read_bytes())
    text = _path(release, scenario).read_bytes()
    return json.loads(text, object_hook=lambda it: rows[it["$row"]] if "$row" in it else it)


def save(release, results):
    """Write the results of these scenarios, and keep those of the others."""
    kept = {name: load(release, name) for name in scenarios(release) if name not in results}
    rows = {}

    def folded(value):
        match value:
            case {"format": "cave.claim", "id": str(id)}:
                digest = hashlib.sha256(_line(value).encode()).hexdigest()[:4]
                name = f"{'new' if id.startswith('<') else int(id[-4:], 16)}-{digest}"
                assert rows.setdefault(name, value) == value, f"two rows are called {name}"
                return {"$row": name}
            case dict():
                return {key: folded(item) for key, item in value.items()}
            case list():
                return [folded(item) for item in value]
        return value

    for scenario, calls in (kept | results).items():
        parts = {name: _object(folded(call), "  ", _part) for name, call in calls.items()}
        _write(_path(release, scenario), _object(parts, "", str))
    _write(_path(release, ROWS), _object(dict(sorted(rows.items())), "", _line))


def _path(release, name):
    return HERE / release / "calls" / f"{name}.json"


def _line(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _part(value):
    if isinstance(value, list) and len(value) > 2:
        return "[\n    " + ",\n    ".join(map(_line, value)) + "]"
    return _line(value)


def _object(fields, indent, show):
    lines = (f"{indent}{_line(key)}: {show(value)}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"{text}\n".encode())
