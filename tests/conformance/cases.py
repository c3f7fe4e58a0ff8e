"""Loads the reference cases, and reads a store back with nothing but SQL."""

import json
import sqlite3
from contextlib import closing

import pytest

from cave_git.store.database import Database
from tests.support import reference


def load(name, keep=lambda case: True):
    lines = reference(f"conformance/{name}.jsonl").read_bytes().split(b"\n")
    cases = filter(keep, (json.loads(line) for line in lines if line))
    return pytest.mark.parametrize("case", list(cases), ids=lambda case: case["name"])


def scenarios(*operations):
    return load("scenarios", lambda case: case["op"] in operations)


def close_to(value):
    """`value`, with its numbers compared to nine digits."""
    if isinstance(value, dict):
        return {key: close_to(item) for key, item in value.items()}
    if isinstance(value, list):
        return [close_to(item) for item in value]
    return pytest.approx(value, rel=1e-9) if isinstance(value, float) else value


def sql(path, query, *parameters):
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute(query, parameters).fetchall()


def lines(path):
    """Each row's canonical text, by id."""
    return Database(path).read(lambda store: {row.id: str(row.claim) for row in store.rows()})


def edges(path):
    return [tuple(edge) for edge in sql(path, "SELECT parent_id, role, child_id FROM cave_edge")]


def spelled(edges, lines):
    return sorted([lines[parent], role, lines[child]] for parent, role, child in edges)


class Scenario:
    """Runs a case's command on its store, and knows what that appended."""

    def __init__(self, folder, case, *more):
        self.db = folder.path / "store.db"
        self.expect = case["expect"]
        folder.cave("sync", "--db", self.db, "-", "--no-record", input=case["store"])
        self._before, self._edges_before = lines(self.db), edges(self.db)
        folder.write("input.cave", case.get("input", ""))
        if "{input_db}" in case["args"]:
            folder.cave("sync", "--db", "input.db", "input.cave", "--no-record")
        files = {"{input}": "input.cave", "{input_db}": "input.db"}
        arguments = [files.get(argument, argument) for argument in case["args"]]
        status = 0 if self.expect["ok"] else 1
        self.result = folder.cave(case["op"], "--db", self.db, *arguments, *more, status=status)
        self.lines = lines(self.db)
        self.new_ids = sorted(self.lines.keys() - self._before.keys())

    def assert_appended(self, taken_over=()):
        """The new rows and edges are the expected ones, and minted ids sort last."""
        appended = sorted(self.lines[id] for id in self.new_ids)
        appended = [line for line in appended if " HAS derive-watermark: " not in line]
        assert appended == self.expect.get("appended", [])
        new_edges = set(edges(self.db)) - set(self._edges_before)
        assert spelled(new_edges, self.lines) == self.expect.get("edges", [])
        held = max([*self._before, *taken_over], default="")
        assert all(id > held for id in self.new_ids if id not in taken_over)
