import shlex
import sys

import pytest

PATH = "src/client.py"
LIMIT = f"retry HAS limit: 3 @src:{PATH}#L5"
CLOSE = f"client HAS cleanup: close @src:{PATH}#L11-L12"
SCRIPT = """
import pathlib, sys
folder = pathlib.Path(sys.argv[1])
number = len(list(folder.glob("prompt*")))
(folder / f"prompt{number}").write_bytes(sys.stdin.buffer.read())
sys.stdout.buffer.write((folder / f"reply{number}").read_bytes())
"""


class Agent:
    """Gives the replies that it was handed, one for each call, and keeps the prompts."""

    def __init__(self, repo, folder):
        self.repo, self.folder = repo, folder
        self.command = shlex.join([sys.executable, "-Sc", SCRIPT, str(folder)])

    @property
    def prompts(self):
        return [path.read_text("utf-8") for path in sorted(self.folder.glob("prompt*"))]

    def ingest(self, *replies, arguments=(PATH,), status=0):
        for number, reply in enumerate(replies, len(self.prompts)):
            (self.folder / f"reply{number}").write_bytes(reply.encode())
        return self.repo.cave("ingest", *arguments, "--agent", self.command, status=status)


@pytest.fixture
def agent(code, tmp_path):
    (tmp_path / "agent").mkdir()
    return Agent(code, tmp_path / "agent")


def test_claims_are_stamped_and_anchored_and_the_file_is_then_skipped(code, agent):
    code.add("OWNS IS verb", "team-red OWNS billing", "billing HAS tier: 1")
    code.add("skunk IS project #sensitivity:confidential")
    agent.ingest(f"Here you are:\r\n```cave\r\n{LIMIT}\r\n  WHEN network IS flaky\r\n```\r\n")
    (prompt,) = agent.prompts
    for expected in ("   5 |     limit = 3\n", " OWNS ", "team-red", "tier", f"@src:{PATH}#L12"):
        assert expected in prompt
    assert "skunk" not in prompt
    assert code.beliefs("retry") == [
        f"retry HAS limit: 3 @src:ingest @src:{PATH}#L5  (WHEN network IS flaky)"
    ]
    assert code.states() == ["fresh"]
    code.commit()
    code.write(PATH, code.read(PATH).replace("\n", "\r\n"))
    assert agent.ingest().out == f"{PATH}: unchanged since it was ingested\n"
    assert len(agent.prompts) == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("This is fine", "read is as IS"),
        (f"retry HAS limit: 3 @src:{PATH}#L5 @ 90", "90"),
        ("retry IS policy", "cites no lines"),
        (f"retry IS policy @src:{PATH}", "is not a span of"),
        (f"retry IS policy @src:{PATH}#L99", "the file ends at line 13"),
        (f"retry IS policy @src:{PATH}#L2-L3", "is blank"),
        (f"retry IS policy @src:{PATH}#L5 @src:cli", "@src:cli is not a span"),
        (f"retry IS policy @src:{PATH}#L5 @ 0%", "cannot retract"),
        (f"source/ingest HAS precedence: 9 @src:{PATH}#L5", "cannot retract"),
        (f"policy EXPECTS limit @src:{PATH}#L5", "cannot retract"),
        (f"rule/a HAS rule: `?a IS b => ?a IS c` @src:{PATH}#L5", "cannot retract"),
    ],
)
def test_a_faulty_reply_gets_one_more_try_and_then_nothing_is_added(code, agent, line, cause):
    reply = f"{CLOSE}\n{line}\n"
    assert f"{PATH} (reply):2: " in agent.ingest(reply, reply, status=1).err
    first, second = agent.prompts
    assert second.startswith(first)
    assert cause in second.partition("these problems:\n\nline 2: ")[2]
    assert code.claims() == []


def test_each_file_stands_alone(code, agent):
    code.write("src/a.md", "text\n")
    code.write("src/logo.png", b"\0")
    replies = "nonsense", "nonsense", "nonsense", LIMIT
    found = agent.ingest(*replies, arguments=["src", "--json"], status=1).json("ingest")
    outcomes = [(file["path"], file["status"], file["attempts"]) for file in found["files"]]
    assert outcomes == [("src/a.md", "failed", 2), (PATH, "ingested", 2)]
    assert len(code.beliefs("retry")) == 1


def test_a_changed_file_replaces_what_it_gave_and_lists_the_rest(code, agent):
    steady, moving = f"client USES time @src:{PATH}#L1", f"fetch YIELDS nothing @src:{PATH}#L8"
    agent.ingest("\n".join([steady, LIMIT, moving, CLOSE]))
    code.cave("judge", "fetch YIELDS nothing", "--status", "rejected")
    code.edit("    limit = 3", "    log()\n    limit = 5")
    changed = LIMIT.replace(": 3", ": 5").replace("L5", "L6")
    result = agent.ingest("\n".join([steady, changed, changed, moving.replace("L8", "L9")]))
    assert "\nretry HAS limit: 3\n" in agent.prompts[1]
    assert result.lines[-2].startswith("no longer extracted")
    assert "client HAS cleanup: close" in result.lines[-1]
    assert "USES time" not in result.out
    assert result.out.count("limit: 5") == 1
    assert code.beliefs("retry") == [f"retry HAS limit: 5 @src:ingest @src:{PATH}#L6"]
    assert code.beliefs("fetch") == [
        f"fetch YIELDS nothing @src:ingest @src:{PATH}#L9  (judged rejected)"
    ]
    code.commit()


@pytest.mark.parametrize("source", ["", f"@src:{PATH}#L5", f"@src:{PATH}#L4-L5 @ 60%"])
def test_a_person_outranks_it(code, agent, source):
    code.write("cli/main.py", "limit = 3\n")
    code.add(f"retry HAS limit: 4 {source}")
    replies = LIMIT, "retry HAS limit: 3 @src:cli/main.py#L1"
    agent.ingest(*replies, arguments=[PATH, "cli/main.py"])
    assert len(code.beliefs("retry")) == 3
    (winner,) = code.cave("about", "retry", "--resolve").lines
    assert "limit: 4" in winner


def test_a_dry_run_writes_nothing_and_force_asks_again(code, agent):
    assert "would add" in agent.ingest(LIMIT, arguments=[PATH, "--dry-run"]).out
    assert code.claims() == []
    agent.ingest(LIMIT)
    assert agent.ingest(LIMIT, arguments=[PATH, "--force"]).out == f"{PATH}: added 0 rows\n"


def test_failures_name_their_cause(code):
    def error(path, command):
        return code.cave("ingest", path, "--agent", command, status=1).err

    assert "the agent exited with status 3: no key" in error(PATH, "echo no key >&2; exit 3")
    assert "changed while the agent" in error(PATH, f"echo >> {PATH}; echo '{LIMIT}'")
    for path in ("nothing.md", "knowledge.cave", ".git/config", "../elsewhere"):
        assert f"{path}: this is no text file of the repository" in error(path, "true")
    code.write("big.md", "word\n" * 100_000)
    assert "more than 400,000 bytes" in error("big.md", "true")
    assert code.claims() == []
