"""Heavy libraries are optional, and are imported only by the command that needs them."""

from importlib.util import find_spec

from cave_git.errors import CaveError


def need(extra: str, *modules: str) -> None:
    """Call this before importing the extra's top-level modules."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise CaveError(
            f"this needs the optional {extra} extra; not installed: {', '.join(missing)}",
            f'in a clone of cave-git, run: pip install ".[{extra}]"',
        )
