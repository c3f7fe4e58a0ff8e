"""The yardstick for a rebuild: ready-made rows loaded by `executemany`, and nothing else."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from cave_git.store import schema

TABLES = ("cave_claim", "cave_context", "cave_tag", "cave_provenance", "cave_edge")


def seconds(built: Path, target: Path) -> float:
    """Load a built store's rows into the same tables the quickest way, with indexes made last."""
    target.unlink(missing_ok=True)
    spent = 0.0
    with closing(sqlite3.connect(built)) as source, closing(sqlite3.connect(target)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        schema.create(copy, "store", "TABLE")
        for table in TABLES:
            cursor = source.execute(f"SELECT * FROM {table}")
            marks = ", ".join("?" * len(cursor.description))
            while rows := cursor.fetchmany(100_000):
                began = time.perf_counter()
                copy.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
                spent += time.perf_counter() - began
        began = time.perf_counter()
        schema.create(copy, "store", "INDEX")
        copy.commit()
        return spent + time.perf_counter() - began
