"""Writes typed readers for the declared shapes (§20.4). The bytes depend only on those shapes."""

import hashlib
import json
from functools import partial
from typing import NamedTuple

from cave_git.app.records import Json, present
from cave_git.engine.shapes import client_types
from cave_git.errors import CaveError
from cave_git.language.sensitivity import Level
from cave_git.store.store import Store

VERSION = 1
_TEMPLATES = {"typescript": "client.ts.jinja", "python": "client.py.jinja"}

_json = partial(json.dumps, ensure_ascii=False)


class Client(NamedTuple):
    text: str
    digest: str
    fields: list[Json]
    complete: bool  # False if the ceiling left shapes out


def generate(store: Store, lang: str, version: int, ceiling: Level) -> Client:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # slow to import

    if version != VERSION:
        raise CaveError(f"there is no client format {version}", f"use --version {VERSION}")
    types = client_types.types(store, ceiling)
    fields = [present(field._asdict()) for type in types for field in type.fields]
    normalised = _json({"version": version, "fields": fields}, separators=(",", ":"))
    digest = hashlib.sha256(normalised.encode()).hexdigest()
    jinja = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # A JSON string is a string in both languages, and users' text is written in no other way.
    jinja.filters["literal"] = _json
    template = jinja.get_template(_TEMPLATES[lang])
    text = template.render(version=version, digest=digest, types=types, fields=fields)
    every, visible = map(client_types.declarations, (store, store.narrowed(ceiling=ceiling)))
    return Client(text, digest, fields, every == visible)
