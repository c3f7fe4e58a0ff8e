"""Both clients are type-checked by the real checkers, and run over a real store."""

import dataclasses
import hashlib
import json
import runpy
import shutil
import sys

import pytest

from cave_git import CaveError, KnowledgeBase
from tests.support import PROJECT

SHAPES = [
    "service EXPECTS owner #cardinality:one",
    "service EXPECTS latency #unit:ms",
    "service EXPECTS budget #unit:USD/mo #cardinality:one",
    "service EXPECTS USES",
    "service EXPECTS __proto__",
    "on-call/team EXPECTS PART-OF #cardinality:one",
    "on-call/team EXPECTS größe\\*/${x}",
    "error EXPECTS CAUSE",
]
FACTS = """\
api HAS owner: team-old
api HAS owner: team-red
api HAS owner: team-red @src:wiki
api HAS NOT owner: team-blue
api HAS latency: 30ms
api HAS budget: 2K USD/mo
api USES cache
api USES db
api USES queue
api USES queue @ 0%
api USES NOT ftp
web USES api
web HAS latency: 1s
web HAS owner: team-red
web HAS budget: 1 USD/mo
org CONTAINS team-red
team-red CONTAINS pager
team-red HAS größe\\*/${x}: "big"
"""
API = {
    "USES": ["cache", "db"],
    "__proto__": [],
    "budget": {"text": "2K USD/mo", "number": 2000, "unit": "USD/mo"},
    "latency": [{"text": "30ms", "number": 30, "unit": "ms"}],
    "owner": {"text": "team-red", "number": None, "unit": None},
}
TEAM = {"PART-OF": "org", "größe\\*/${x}": [{"text": '"big"', "number": None, "unit": None}]}
WRONG_UNIT = "web has latency: 1s, but it is expected in ms"
NOT_ONE = "?x has 0 of budget, but exactly one is expected"

USE_IN_PYTHON = """\
from typing import Literal, assert_type
from cave_git import KnowledgeBase
from client import read_on_call_team, read_service

service = read_service(KnowledgeBase.repository(), "api")
assert_type(service["latency"][0].unit, Literal["ms"])
assert_type(service["owner"].number, float | None)
assert_type(service["USES"], tuple[str, ...])
assert_type(read_on_call_team(KnowledgeBase.repository(), "a")["PART-OF"], str)
service["colour"]  # type: ignore[typeddict-item]
"""
USE_IN_TYPESCRIPT = """\
import { type CaveStore, readOnCallTeam, readService } from "./client.js";
export * from "./empty.js";

export function use(store: CaveStore) {
  const service = readService(store, "api");
  const unit: "ms" | undefined = service.latency[0]?.unit;
  const parent: string = readOnCallTeam(store, "a")["PART-OF"];
  // @ts-expect-error: no such field
  service.colour;
  // @ts-expect-error: read-only
  service.USES.push(unit ?? parent);
}
"""
# Node has SQLite built in only from version 22, so the statements go to Python's.
RUN_IN_NODE = """\
const { readOnCallTeam, readService } = require("./client.js");
const python = `import json, sqlite3, sys
db = sqlite3.connect("work.db"); db.row_factory = sqlite3.Row
print(json.dumps([dict(row) for row in db.execute(sys.argv[1], sys.argv[2:])]))`;
const run = (...all) => require("child_process").execFileSync(process.argv[1], all);
const store = { prepare: (sql) => ({ all: (...p) => JSON.parse(run("-c", python, sql, ...p)) }) };
const services = ["api", "web", "?x"].map((name) => {
  try { return readService(store, name) } catch (error) { return error.message }
});
console.log(JSON.stringify([readOnCallTeam(store, "team-red"), ...services]));
"""


@pytest.fixture
def shaped(repo):
    repo.add(*SHAPES, FACTS)
    return repo


def test_the_python_client_type_checks_and_reads(shaped):
    assert shaped.cave("generate", "--out", "client.py").out == "wrote client.py: 3 types\n"
    shaped.cave("generate", "--out", "empty.py", "--rev", "HEAD")
    shaped.write("use.py", USE_IN_PYTHON)
    options = ("--strict", "--follow-imports=silent")
    mypy = (sys.executable, "-m", "mypy", *options, "use.py", "client.py", "empty.py")
    shaped.run(*mypy, env={"MYPYPATH": str(PROJECT)})

    client = runpy.run_path(shaped.path / "client.py")
    knowledge = KnowledgeBase.repository(shaped.path)
    read = [
        client["read_on_call_team"](knowledge, "team-red"),
        client["read_service"](knowledge, "api"),
    ]
    assert json.loads(json.dumps(read, default=dataclasses.asdict)) == [TEAM, API]
    for entity, message in (("web", WRONG_UNIT), ("?x", NOT_ONE)):
        with pytest.raises(CaveError) as raised:
            client["read_service"](knowledge, entity)
        assert raised.value.message == message
    document = shaped.cave("generate", "--json").json("generate")
    assert list(client["CAVE_SCHEMA"]) == document["fields"]
    assert client["CAVE_SCHEMA_DIGEST"] == document["digest"]


@pytest.mark.skipif(not shutil.which("tsc"), reason="tsc is not on PATH")
def test_the_typescript_client_type_checks_and_reads(shaped):
    shaped.cave("generate", "--out", "client.ts")
    shaped.cave("generate", "--out", "empty.ts", "--rev", "HEAD")
    shaped.write("use.ts", USE_IN_TYPESCRIPT)
    strict = ("--strict", "--noUnusedLocals", "--noUncheckedIndexedAccess", "--declaration")
    shaped.run("tsc", *strict, "--target", "es2020", "--module", "node16", "use.ts")
    shaped.cave("sync", "--db", "work.db", "knowledge.cave")
    read = shaped.run("node", "-e", RUN_IN_NODE, sys.executable).out
    assert json.loads(read) == [TEAM, API, WRONG_UNIT, NOT_ONE]


def test_the_digest_is_of_the_normalised_shapes(repo):
    repo.add("b EXPECTS PART-OF", "B2 EXPECTS size #unit:kg #cardinality:one")
    normalised = (
        '{"version":1,"fields":['
        '{"type":"B2","name":"size","kind":"attribute","cardinality":"one","unit":"kg"},'
        '{"type":"b","name":"PART-OF","kind":"relation","cardinality":"some",'
        '"verb":"CONTAINS","inverse":true}]}'
    )
    assert f'"{hashlib.sha256(normalised.encode()).hexdigest()}"' in repo.cave("generate").out


@pytest.mark.parametrize("lang", ["typescript", "python"])
def test_the_bytes_depend_only_on_the_shapes_in_force(shaped, lang):
    def generated(*source):
        return shaped.cave("generate", "--lang", lang, *source).out

    before = generated()
    shaped.cave("add", "--db", "other.db", input="\n".join(reversed(SHAPES)))
    assert generated("--db", "other.db") == before
    shaped.add("service EXPECTS USES #cardinality:some @src:wiki", "service EXPECTS NOT colour")
    assert generated() == before
    shaped.add("service EXPECTS tier")
    assert generated() != before
    shaped.cave("retract", "service EXPECTS tier")
    assert generated() == before


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("café EXPECTS name", "cannot become an ASCII identifier"),
        ("3d-model EXPECTS name", "cannot become an ASCII identifier"),
        ("none EXPECTS name", "would become None"),
        ("web_app EXPECTS name", "web-app and web_app would become one identifier"),
        ("web-app EXPECTS size #unit:kB @src:wiki", "disagrees with: web-app EXPECTS size"),
        ("web-app EXPECTS size #cardinality:one @src:wiki", "disagrees with"),
        ("job EXPECTS size #cardinality:many", "#cardinality must be"),
        ("job EXPECTS size #cardinality:one #cardinality:some", "#cardinality must be"),
        ("job EXPECTS size #unit", "#unit must be"),
        ("job EXPECTS size #unit:kB #unit:MB", "#unit must be"),
        ("job EXPECTS USES #unit:kB", "has no #unit"),
    ],
)
def test_a_shape_that_no_type_can_state_is_refused(repo, claim, said):
    _, id = repo.add("web-app EXPECTS size", claim)
    repo.write("client.ts", "kept")
    first, _, hint = repo.cave("generate", "--out", "client.ts", status=1).err.splitlines()
    assert first.startswith("knowledge.cave:4: ")
    assert said in first
    assert hint.endswith(f"cave-git retract {id[-8:]}")
    assert repo.read("client.ts") == "kept"


def test_check_tells_whether_the_file_is_current(shaped):
    check = ("generate", "--out", "src/client.ts", "--check")
    assert "out of date" in shaped.cave(*check, status=1).err
    shaped.cave(*check[:-1])
    text = shaped.read("src/client.ts").replace("\n", "\r\n")
    shaped.write("src/client.ts", text)
    assert shaped.cave(*check).out == "src/client.ts is up to date: 3 types\n"
    shaped.add("service EXPECTS tier")
    shaped.cave(*check, status=1)
    assert shaped.read("src/client.ts") == text


def test_a_restricted_shape_is_left_out_unless_asked_for(repo):
    repo.add("merger EXPECTS price #sensitivity:restricted")
    result = repo.cave("generate")
    assert "merger" not in result.out.lower()
    assert "shapes above internal are left out" in result.err
    assert "readMerger" in repo.cave("generate", "--max-sensitivity", "restricted").out


def test_mistakes_are_named(shaped):
    assert "no client format 2" in shaped.cave("generate", "--version", "2", status=1).err
    assert "--check needs --out" in shaped.cave("generate", "--check", status=2).err
    shaped.cave("generate", "--out", "knowledge.cave", status=1)
    assert shaped.claims()
