"""Fills the HTML templates. Every value is escaped, and a page may load and run nothing else."""

import base64
import hashlib
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cave_git.wording import count, inert


def render(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


def policy(**inline: list[str]) -> str:
    """A content security policy that allows only these inline files, as in style=["page.css"]."""
    allowed = (" ".join([f"{kind}-src", *map(_digest, names)]) for kind, names in inline.items())
    return "; ".join(["default-src 'none'", *allowed, "base-uri 'none'"])


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    jinja.globals |= {"asset": _asset, "count": count}
    return jinja


@cache
def _asset(name: str) -> Markup:
    source, _, _ = PackageLoader(__package__).get_source(environment(), name)
    return Markup(source)


def _digest(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"
