"""The address of a served page: read from a request, and written into the links that lead on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self
from urllib.parse import parse_qsl, quote, urlencode

from cave_git.errors import CaveError

FIRST = 25  # rows of a list, unless the reader asks for more
_GROWTH = 8  # of a list, each time that the reader does
_STICKY = ("rev", "aliases")


@dataclass(frozen=True)
class Address:
    is_live: ClassVar[bool] = True

    page: str
    is_api: bool
    query: dict[str, str]

    @classmethod
    def parse(cls, target: str) -> Self:
        """Spaces round a value are dropped, since they come along when a name is pasted."""
        path, _, query = target.partition("?")
        page = path.removeprefix("/api/").strip("/")
        values = {
            name: value.replace("\0", "").replace("\r\n", "\n").strip()
            for name, value in parse_qsl(query)
        }
        given = {name: value for name, value in values.items() if value}
        return cls(page or "overview", path.startswith("/api/"), given)

    def get(self, name: str) -> str:
        return self.query.get(name, "")

    def need(self, name: str) -> str:
        if name not in self.query:
            raise CaveError(f"the address lacks {name}=")
        return self.query[name]

    def choice(self, name: str, *choices: str) -> str:
        """One of the choices, or "" if the address makes none."""
        if (value := self.get(name)) not in ("", *choices):
            raise CaveError(f"{name}={value} is not known", f"use {' or '.join(choices)}")
        return value

    def flag(self, name: str) -> bool:
        return self.choice(name, "1", "0") == "1"

    @cached_property
    def limit(self) -> int:
        text = self.get("limit") or str(FIRST)
        if not (text.isdecimal() and len(text) < 9 and int(text)):
            raise CaveError(f"limit={text} is not a number of rows")
        return int(text)

    @cached_property
    def sticky(self) -> dict[str, str]:
        """The choices that hold from page to page."""
        return {name: self.query[name] for name in _STICKY if name in self.query}

    def to(self, page: str, **query: object) -> str:
        """A link to a page. An empty value takes a sticky one away."""
        path = "/" if page == "overview" else f"/{page}"
        given = {name: value for name, value in (self.sticky | query).items() if value}
        return f"{path}?{urlencode(given, safe='/:')}" if given else path

    def but(self, **query: object) -> str:
        return self.to(self.page, **(self.query | query))

    def at(self, revision: str) -> Self:
        return replace(self, query=self.query | {"rev": revision})

    def without(self, *names: str) -> Self:
        return replace(self, query={k: v for k, v in self.query.items() if k not in names})

    def more(self, list_id: str) -> str:
        """The same page with longer lists, at the first row that is new in one of them."""
        return f"{self.but(limit=self.limit * _GROWTH)}#{list_id}-more"

    def first_new(self, limit: int) -> int:
        """The place of that row, in a list that is now cut at `limit`."""
        return limit // _GROWTH if "limit" in self.query else -1

    def entity(self, name: str) -> str:
        return self._entity_prefix + quote(name, safe="/:")

    def table(self, name: str, **view: object) -> str:
        return self.to("type", name=name, **view)

    def csv(self, name: str) -> str:
        return self.to("type.csv", name=name)

    def asset(self, name: str) -> str:
        return f"/assets/{name}"

    @property
    def entities(self) -> str:
        return self.to("entities.js")

    @cached_property
    def _entity_prefix(self) -> str:
        return self.to("entity") + ("&name=" if any(self.sticky.values()) else "?name=")
