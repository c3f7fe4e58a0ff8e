"""Writes the JSON Schemas in schemas/ from the result types: python -m docs.make_schemas

A class's docstring becomes its description, and the comment behind a field that field's.
"""

import importlib
import inspect
import json
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from cave_git import app
from cave_git.app.act import HookResult
from cave_git.app.base import Data, Result
from cave_git.app.gate import Finding
from cave_git.app.results.problems import Diagnostic
from cave_git.app.results.records import Record
from cave_git.render import json_output

SCHEMAS = Path(__file__).parent.parent / "schemas"

#: The parts that have a file of their own, to which the other schemas refer.
_SHARED = {Record: "record", Diagnostic: "problem", Finding: "finding", HookResult: "hook"}
_REFERENCES = {f"#/$defs/{part.__name__}": f"{name}.json" for part, name in _SHARED.items()}
_COMMENTED_FIELD = re.compile(r"^    (\w+): .*?  # (.*)$", re.MULTILINE)

Schema = dict[str, Any]


def files() -> dict[str, str]:
    """The text of each schema, by the name of its file."""
    for module in pkgutil.walk_packages(app.__path__, f"{app.__name__}."):
        importlib.import_module(module.name)
    names = _SHARED | {result: _name(result) for result in _subclasses(Result)}
    return {
        f"{name}.json": json.dumps(_file(type), indent=2) + "\n" for type, name in names.items()
    }


def _name(result: type[Result]) -> str:
    return {"cave.query-page": "query"}.get(result.format, result.format.removeprefix("cave-git."))


def _file(root: type[Data]) -> Schema:
    # A generic result, such as that of `graph`, is described once for each type that it can hold.
    variants = [root[t] for p in getattr(root, "__parameters__", ()) for t in p.__constraints__]
    references, parts = msgspec.json.schema_components(
        variants or [root], schema_hook=lambda _row_view: {"$ref": "record.json"}
    )
    bodies = [parts.pop(reference["$ref"].removeprefix("#/$defs/")) for reference in references]
    fields = bodies[0]["properties"]
    for name in fields:
        forms = [body["properties"][name] for body in bodies]
        if any(form != forms[0] for form in forms):
            fields[name] = {"anyOf": forms}
    schema = _described(bodies[0], root)
    if issubclass(root, Result):
        _add_envelope(schema, root)
    used = {name: _described(parts[name], _class_of(parts[name])) for name in _used(schema, parts)}
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return _linked(header | schema | ({"$defs": used} if used else {}))


def _add_envelope(schema: Schema, result: type[Result]) -> None:
    left_out = {json_output.json_name(result, field) for field in result.not_in_json}
    envelope = {"format": {"const": result.format}, "version": {"const": json_output.VERSION}}
    fields = {name: field for name, field in schema["properties"].items() if name not in left_out}
    schema["properties"] = envelope | fields
    schema["required"] = [*envelope, *(name for name in schema["required"] if name in fields)]


def _described(schema: Schema, type: type[Data] | None) -> Schema:
    del schema["title"]
    if type is None:  # an enumeration
        return schema
    if "description" in schema:
        schema["description"] = " ".join(schema["description"].split())
    sources = (inspect.getsource(base) for base in reversed(type.__mro__) if issubclass(base, Data))
    comments = dict(_COMMENTED_FIELD.findall("".join(sources)))
    for field in msgspec.structs.fields(type):
        described = schema["properties"][field.encode_name]
        if described.pop("default", "") is None:  # it is left out then, and so is never null
            forms = [form for form in described.pop("anyOf") if form != {"type": "null"}]
            described |= forms[0] if len(forms) == 1 else {"anyOf": forms}
        if field.name in comments:
            described["description"] = comments[field.name]
    return schema


def _class_of(schema: Schema) -> type[Data] | None:
    """Two classes may share a name, but then not their fields."""
    fields = set(schema.get("properties", ()))
    for type in _subclasses(Data):
        if type.__name__ == schema["title"] and fields >= set(type.__struct_encode_fields__):
            return type
    return None


def _used(schema: Schema, parts: dict[str, Schema]) -> list[str]:
    """The parts that a schema refers to at any depth, apart from the shared ones."""
    found, pending = set(), [schema]
    while pending:
        for name in set(re.findall(r'"#/\$defs/([^"]+)"', json.dumps(pending.pop()))) - found:
            if f"#/$defs/{name}" not in _REFERENCES:
                found.add(name)
                pending.append(parts[name])
    return sorted(found)


def _linked(schema: Schema) -> Schema:
    text = json.dumps(schema)
    for inside, file in _REFERENCES.items():
        text = text.replace(f'"{inside}"', f'"{file}"')
    return json.loads(text)


def _subclasses(base: type) -> Iterator[Any]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


if __name__ == "__main__":
    for name, text in files().items():
        (SCHEMAS / name).write_bytes(text.encode())
