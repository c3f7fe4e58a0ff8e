"""Plans the set-up of a clone, and its removal. Neither touches a claim."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cave_git import files
from cave_git.git import settings
from cave_git.git.repository import KNOWLEDGE, Repository
from cave_git.setup import hooks

_ATTRIBUTES = ".gitattributes"

# Shipped folders, each with a `config` and an `attributes` file.
_DRIVER = "merge-driver"
_TEXTCONV = "merge-driver/textconv"


class SetupTask(NamedTuple):
    description: str
    take: Callable[[], object]
    part: str = ""  # what it installs: knowledge, attributes, driver or hooks


class _Line(NamedTuple):
    """One line of ours in a file that git reads."""

    name: str
    file: Path
    text: str

    def is_set(self) -> bool:
        return self.text.encode() in map(bytes.strip, self._content().splitlines())

    def set(self) -> None:
        content = self._content()
        separator = b"\n" if content and not content.endswith(b"\n") else b""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        files.replace(self.file, content + separator + f"{self.text}\n".encode())

    def unset(self) -> None:
        lines = self._content().splitlines(keepends=True)
        if rest := b"".join(line for line in lines if line.strip() != self.text.encode()):
            files.replace(self.file, rest)
        else:
            self.file.unlink()

    def _content(self) -> bytes:
        return self.file.read_bytes() if self.file.exists() else b""


def install(repository: Repository, textconv: bool = False) -> list[SetupTask]:
    """List the tasks that are still needed. A bare repository gets only the gate on pushes."""
    tasks = []
    if not _is_bare(repository):
        knowledge = repository.root / KNOWLEDGE
        if not knowledge.exists() and KNOWLEDGE not in repository.head().files:
            tasks.append(SetupTask(f"create {KNOWLEDGE}", knowledge.touch, "knowledge"))
    tasks += [
        SetupTask(f"add {line.name} to {_shown(repository, line.file)}", line.set, "attributes")
        for line in _lines(repository, textconv=textconv)
        if not line.is_set()
    ]
    held, configure = _read_config(repository, "--local"), partial(_configure, repository)
    tasks += [
        SetupTask(f"set {name}.* in the git config", partial(configure, name, values), "driver")
        for name, values in _config(repository, textconv=textconv).items()
        if not values.items() <= held.get(name, {}).items()
    ]
    folder = repository.git_path("hooks")
    if folder.exists() and not folder.is_dir():
        off = f"leave the gate out, because core.hooksPath ({folder}) switches hooks off"
        return [*tasks, SetupTask(off, lambda: None, "hooks")]
    return tasks + [
        SetupTask(
            f"add the gate to {_shown(repository, hook)}", partial(hooks.install, hook), "hooks"
        )
        for hook in _hook_files(repository)
        if not hooks.is_installed(hook)
    ]


def uninstall(repository: Repository) -> list[SetupTask]:
    tasks = [
        SetupTask(
            f"remove the gate from {_shown(repository, hook)}", partial(hooks.uninstall, hook)
        )
        for hook in _hook_files(repository)
        if hooks.has_our_lines(hook)
    ]
    remove_section = partial(repository.git.run, "config", "--local", "--remove-section")
    held = _read_config(repository, "--local")
    tasks += [
        SetupTask(f"remove {section}.* from the git config", partial(remove_section, section))
        for section in _config(repository, textconv=True)
        if section in held
    ]
    tasks += [
        SetupTask(f"remove {line.name} from {_shown(repository, line.file)}", line.unset)
        for line in _lines(repository, textconv=True)
        if line.is_set()
    ]
    if not _is_bare(repository):
        knowledge = repository.root / KNOWLEDGE
        is_empty = knowledge.is_file() and not knowledge.stat().st_size
        if is_empty and not repository.git.text("ls-files", "--", KNOWLEDGE):
            tasks.append(SetupTask(f"remove the empty {KNOWLEDGE}", knowledge.unlink))
    common = repository.git_path("config").parent
    name = repository.private.name
    return tasks + [
        SetupTask(f"remove {_shown(repository, folder)}", partial(shutil.rmtree, folder))
        for folder in [*common.glob(name), *common.glob(f"worktrees/*/{name}")]
    ]


def switch_layout(repository: Repository, layout: str) -> list[SetupTask]:
    """List the task, if any, that sends new rows to this layout. Old rows stay in place."""
    version = repository.work_tree()
    if version.settings.layout == layout:
        return []
    data = version.settings_file.data if version.settings_file else b""
    write = partial(files.replace, repository.root / settings.FILE)
    text = settings.changed(data, "layout", layout)
    return [SetupTask(f'set layout = "{layout}" in {settings.FILE}', partial(write, text))]


def unstaged(repository: Repository) -> list[str]:
    """List the shared set-up files that have changes which a commit would leave out."""
    shared = (KNOWLEDGE, _ATTRIBUTES, settings.FILE)
    return sorted(set(repository.git.entries("ls-files", "--others", "--modified", "--", *shared)))


def _is_bare(repository: Repository) -> bool:
    question = ("rev-parse", "--is-bare-repository")
    return not repository.has_work_tree and repository.git.text(*question) == "true"


def _lines(repository: Repository, *, textconv: bool) -> Iterator[_Line]:
    """Tracked attributes reach every clone, and local ones cover the branches that lack them."""
    if _is_bare(repository):
        return
    info = repository.git_path("info")
    merge, diff = (files.shipped(f"{folder}/attributes").strip() for folder in (_DRIVER, _TEXTCONV))
    yield _Line("the merge attribute", repository.root / _ATTRIBUTES, merge)
    yield _Line("the merge attribute", info / "attributes", merge)
    yield _Line("the pattern of unfinished writes", info / "exclude", files.DRAFTS)
    if textconv:
        yield _Line("the diff attribute", info / "attributes", diff)


def _config(repository: Repository, *, textconv: bool) -> dict[str, dict[str, str]]:
    """Hooks and driver find us through `cave.python`, so no environment need be active."""
    folders = [] if _is_bare(repository) else [_DRIVER, _TEXTCONV] if textconv else [_DRIVER]
    template = "".join(files.shipped(f"{folder}/config") for folder in folders)
    sections = _read_config(repository, "--file", "-", input=template.encode())
    return {"cave": {"python": Path(sys.executable).as_posix()}, **sections}


def _read_config(
    repository: Repository, *place: str, input: bytes = b""
) -> dict[str, dict[str, str]]:
    sections: dict[str, dict[str, str]] = {}
    listing = repository.git.run("config", "--null", *place, "--list", input=input)
    for entry in os.fsdecode(listing).split("\0")[:-1]:
        key, _, value = entry.partition("\n")
        section, _, name = key.rpartition(".")
        sections.setdefault(section, {})[name] = value
    return sections


def _configure(repository: Repository, section: str, values: dict[str, str]) -> None:
    # Git refuses to merge if a driver has a name and no command, so the command goes first.
    for name in sorted(values):
        repository.git.run("config", "--local", "--replace-all", f"{section}.{name}", values[name])


def _hook_files(repository: Repository) -> list[Path]:
    folder = repository.git_path("hooks")
    return [folder / name for name in (hooks.SERVER_HOOKS if _is_bare(repository) else hooks.HOOKS)]


def _shown(repository: Repository, path: Path) -> str:
    top = repository.git.directory
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
