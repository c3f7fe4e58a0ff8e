"""Fuzzes one parser, guided by coverage: `python -m tests.fuzz TARGET [SECONDS]`.

Needs `pip install atheris`. An input that fails is printed, and kept in the current folder.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cave_git"], enable_loader_override=False):
    from cave_git.language import grammar  # noqa: F401 (or it is imported too late to count)
    from tests.fuzz.targets import TARGETS


def main(name, seconds="600"):
    target = TARGETS[name]
    with tempfile.TemporaryDirectory() as folder:
        corpus, dictionary = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for n, seed in enumerate(target.seeds):
            (corpus / str(n)).write_bytes(seed.encode())
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in target.words)
        dictionary.write_text("".join(f'"{word}"\n' for word in escaped))
        options = [f"-max_total_time={seconds}", f"-dict={dictionary}", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], *options, "-max_len=400", str(corpus)], target.check)
        atheris.Fuzz()


main(*sys.argv[1:])
