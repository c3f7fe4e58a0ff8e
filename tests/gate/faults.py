"""A small sound history, and every way to spoil it that the gate must notice."""

from typing import NamedTuple

from tests.support import annotate, uid

SOUND = annotate("""
    1 service EXPECTS owner
    2 api IS service
    3 api HAS owner: team-red
    4 api USES cache
      5 WHEN load IS high
    6 db IS store
""")
FUTURE = "0fffffff-0000-7000-8000-000000000000"
SETTINGS = 'max-sensitivity = "internal"\n'


class Fault(NamedTuple):
    kind: str
    text: str | None  # None deletes the file
    line: int
    message: str
    hint: str


def without(text, *numbers):
    lines = text.splitlines(keepends=True)
    starts = [n for n, line in enumerate(lines) if line.split()[-1] in map(uid, numbers)]
    return "".join(line for n, line in enumerate(lines) if {n, n - 1}.isdisjoint(starts))


def plus(text):
    return SOUND + annotate(text)


LOST = without(SOUND, 6)
EDITED = SOUND.replace("team-red", "team-blue")
UNOWNED = plus("7 web IS service")
SECRET = plus("7 db HAS password: hunter2 #sensitivity:restricted")

FAULTS = {
    "does not parse": Fault("syntax", f"{SOUND}web\n", 13, "no verb follows", "write subject"),
    "markers": Fault("syntax", f"{SOUND}<<<<<<< ours\n", 13, "conflict", "cave-git repair"),
    "no id": Fault("syntax", f"{SOUND}web IS app\n", 13, "has no id", "cave-git fmt"),
    "two contents": Fault("syntax", plus("6 db IS app"), 14, "also stands for", "cave-git repair"),
    "layout": Fault("layout", plus("7 web  IS app"), 14, "canonical layout", "cave-git fmt"),
    "out of order": Fault("layout", plus("0 web IS app"), 1, "canonical layout", "cave-git fmt"),
    "byte-order mark": Fault("layout", f"\ufeff{SOUND}", 1, "byte-order mark", "cave-git fmt"),
    "row gone": Fault("removed", LOST, 12, "is gone", "cave-git repair"),
    "edge gone": Fault(
        "removed",
        SOUND.replace("  ;@", ";@").replace("  WHEN ", ""),
        8,
        "the WHEN line",
        "cave-git repair",
    ),
    "file gone": Fault("removed", None, 2, "is gone", "cave-git repair"),
    "row edited": Fault("edited", EDITED, 6, "it is: api HAS owner: team-red", "cave-git repair"),
    "shape": Fault("shape", UNOWNED, 14, "web has no owner", "cave-git add -c"),
    "future": Fault("future", f"{SOUND};@ {FUTURE}\nweb IS app\n", 14, "is dated 2527-", ""),
    "sensitivity": Fault("sensitivity", SECRET, 14, "the row is restricted", ""),
}


def make_sound(repo):
    repo.text = SOUND
    repo.write(".cave.toml", SETTINGS)
    repo.save("Sound")
    return repo


def spoil(repo, fault):
    if fault.text is None:
        (repo.path / "knowledge.cave").unlink()
    else:
        repo.text = fault.text


def save(repo, text):
    repo.text = text
    return repo.save()


def findings(repo, *arguments):
    result = repo.cave("gate", "--json", *arguments, status=None)
    found = result.json("gate")["findings"]
    assert result.status == bool(found)
    return found


def kinds(repo, *arguments):
    return [finding["kind"] for finding in findings(repo, *arguments)]


def blame(repo, revisions):
    return [(finding["kind"], finding["commit"]) for finding in findings(repo, revisions)]
