"""Files on disk: the ones that ship with the package, and replacing one atomically."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PACKAGE = Path(__file__).parent
_TEMPORARY = ".{name}.{unique}.tmp"


def shipped(name: str) -> str:
    """A file of hooks/, merge-driver/ or schemas/, which a wheel holds under data/."""
    root = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
    return (root / name).read_text(encoding="utf-8")


@contextmanager
def replacing(path: Path, content: bytes) -> Iterator[None]:
    """Put `content` at `path` when the block ends; if it raises, change nothing.

    The content is already on disk when the block runs, so a last check made there is followed
    by nothing but the rename. A symlink is written through, and the file keeps its mode.
    """
    target = path.resolve()
    temporary = target.with_name(_TEMPORARY.format(name=target.name, unique=os.urandom(6).hex()))
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        yield
        temporary.replace(target)
    except OSError as error:
        error.filename = str(path)  # the temporary name would mean nothing to the user
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()
    _flush_directory(target.parent)


def replace(path: Path, content: bytes) -> None:
    with replacing(path, content):
        pass


def sweep(directory: Path, pattern: str) -> None:
    """Remove what killed writers of the matching files left. The caller holds their lock."""
    for leftover in directory.glob(_TEMPORARY.format(name=pattern, unique="?" * 12)):
        leftover.unlink(missing_ok=True)


def _flush_directory(directory: Path) -> None:
    if os.name == "nt":  # a directory cannot be opened there; NTFS journals the rename
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
