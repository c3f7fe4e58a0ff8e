"""The address of a page: read from a request, and written into the links that lead on."""

from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from cave_git.errors import CaveError

_LIMIT = 25  # rows of a list, unless the address says otherwise
_STICKY = ("rev", "aliases")


class Address(NamedTuple):
    page: str
    is_api: bool
    query: dict[str, str]

    @classmethod
    def parse(cls, target: str) -> "Address":
        path, _, query = target.partition("?")
        page = path.removeprefix("/api/").removeprefix("/")
        values = {name: value.replace("\0", "") for name, value in parse_qsl(query)}
        return cls(page or "overview", path.startswith("/api/"), values)

    def get(self, name: str) -> str:
        return self.query.get(name, "")

    def need(self, name: str) -> str:
        if name not in self.query:
            raise CaveError(f"the address lacks {name}=")
        return self.query[name]

    def flag(self, name: str) -> bool:
        return self.get(name) == "1"

    @property
    def limit(self) -> int:
        text = self.get("limit") or str(_LIMIT)
        if not (text.isdecimal() and len(text) < 9 and int(text)):
            raise CaveError(f"limit={text} is not a number of rows")
        return int(text)

    @property
    def sticky(self) -> dict[str, str]:
        """The choices that hold from page to page."""
        return {name: self.query[name] for name in _STICKY if name in self.query}

    def to(self, page: str, **query: object) -> str:
        """A link to a page. An empty value takes a sticky one away."""
        values = urlencode({k: v for k, v in (self.sticky | query).items() if v}, safe="/:")
        return f"/{page.removeprefix('overview')}{'?' * bool(values)}{values}"

    def but(self, **query: object) -> str:
        return self.to(self.page, **(self.query | query))

    def at(self, revision: str) -> "Address":
        return self._replace(query=self.query | {"rev": revision})

    def entity(self, name: str) -> str:
        return self.to("entity", name=name)
