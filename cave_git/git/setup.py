"""Plans the set-up of a clone, and its removal. Neither touches a claim."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cave_git import files
from cave_git.git import hooks
from cave_git.git.repository import KNOWLEDGE, Repository


class Step(NamedTuple):
    description: str
    take: Callable[[], object]


def install(repository: Repository) -> list[Step]:
    """The steps that are still needed."""
    steps = []
    knowledge = repository.root / KNOWLEDGE
    if not knowledge.exists() and KNOWLEDGE not in repository.head().files:
        steps.append(Step(f"create {KNOWLEDGE}", knowledge.touch))
    steps += [
        Step(f"add the merge attribute to {_shown(repository, file)}", partial(_attribute, file))
        for file in _attribute_files(repository)
        if not _has_attribute(file)
    ]
    config = partial(repository.git.run, "config", "--local", "--replace-all")
    steps += [
        Step(f"set {key} in the git config", partial(config, key, value))
        for key, value in _config(repository).items()
        if _local(repository, key) != value
    ]
    return steps + [
        Step(f"add the gate to {_shown(repository, hook)}", partial(hooks.install, hook))
        for hook in _hook_files(repository)
        if not hooks.is_installed(hook)
    ]


def uninstall(repository: Repository) -> list[Step]:
    steps = [
        Step(f"remove the gate from {_shown(repository, hook)}", partial(hooks.uninstall, hook))
        for hook in _hook_files(repository)
        if hooks.has_our_lines(hook)
    ]
    remove_section = partial(repository.git.run, "config", "--local", "--remove-section")
    keys = (key for key in _config(repository) if _local(repository, key) is not None)
    steps += [
        Step(f"remove {section} from the git config", partial(remove_section, section))
        for section in sorted({key.rpartition(".")[0] for key in keys})
    ]
    steps += [
        Step(f"remove the merge attribute from {_shown(repository, f)}", partial(_unattribute, f))
        for f in _attribute_files(repository)
        if _has_attribute(f)
    ]
    knowledge = repository.root / KNOWLEDGE
    is_empty = knowledge.is_file() and not knowledge.stat().st_size
    if is_empty and not repository.git.text("ls-files", "--", KNOWLEDGE):
        steps.append(Step(f"remove the empty {KNOWLEDGE}", knowledge.unlink))
    common = repository.git_path("config").parent
    name = repository.private.name
    return steps + [
        Step(f"remove {_shown(repository, folder)}", partial(shutil.rmtree, folder))
        for folder in [*common.glob(name), *common.glob(f"worktrees/*/{name}")]
    ]


def _attribute_files(repository: Repository) -> list[Path]:
    """The tracked file reaches every clone; the local one covers branches older than it."""
    return [repository.root / ".gitattributes", repository.git_path("info/attributes")]


def _attribute_line() -> bytes:
    return files.shipped("merge-driver/attributes").strip().encode()


def _has_attribute(file: Path) -> bool:
    return file.exists() and _attribute_line() in map(bytes.strip, file.read_bytes().splitlines())


def _attribute(file: Path) -> None:
    text = file.read_bytes() if file.exists() else b""
    separator = b"\n" if text and not text.endswith(b"\n") else b""
    file.parent.mkdir(parents=True, exist_ok=True)
    files.replace(file, text + separator + _attribute_line() + b"\n")


def _unattribute(file: Path) -> None:
    lines = file.read_bytes().splitlines(keepends=True)
    if rest := b"".join(line for line in lines if line.strip() != _attribute_line()):
        files.replace(file, rest)
    else:
        file.unlink()


def _hook_files(repository: Repository) -> list[Path]:
    folder = repository.git_path("hooks")
    return [folder / name for name in hooks.HOOKS]


def _config(repository: Repository) -> dict[str, str]:
    """Hooks and driver find us through `cave.python`, so no environment need be active."""
    template = files.shipped("merge-driver/config").encode()
    listing = repository.git.run("config", "--null", "--file", "-", "--list", input=template)
    entries = (entry.partition("\n") for entry in listing.decode().split("\0")[:-1])
    python = Path(sys.executable).as_posix()
    return {"cave.python": python, **{key: value for key, _, value in entries}}


def _local(repository: Repository, key: str) -> str | None:
    return repository.git.optional("config", "--local", "--get", key)


def _shown(repository: Repository, path: Path) -> str:
    root = repository.root
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
