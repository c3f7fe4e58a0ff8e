import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from cave_git.engine.search.ranking import Near, search
from cave_git.language.sensitivity import Level
from cave_git.store import sidecar
from tests.stores import holding
from tests.support import annotate

TEXT = annotate("""
    1 api USES postgres ; the main database
    2 api HAS owner: team-red
    3 billing NEEDS api
    4 billing HAS summary: "charges cards, NOT cash; near a café"
    5 api HAS owner: team-blue ; red handed it over to the blue team
    6 mail USES postgres @ 0%
    7 ledger NEEDS billing
    8 ledger USES postgres
""")


@pytest.fixture(params=["text", "db"])
def load(request, repo):
    """Replaces the knowledge with a text, and gives a function that searches it."""

    def load(text):
        where = []
        if request.param == "db":
            where = ["--db", repo.path / "store.db"]
            where[1].unlink(missing_ok=True)
            repo.cave("sync", *where, "-", "--no-record", input=text)
        else:
            repo.text = text
        return lambda *args: repo.cave("search", "--json", *where, *args).json("search")

    return load


def numbers(found):
    return [int(hit["claim"]["id"][-4:], 16) for hit in found["hits"]]


def test_every_word_must_be_there_whatever_its_case_or_accents(load):
    ask = load(TEXT)
    assert numbers(ask("POSTGRES")) == [8, 1]
    assert numbers(ask("postgres", "database")) == [1]
    assert numbers(ask("cafe")) == [4]
    assert numbers(ask("team-red")) == []
    assert numbers(ask("01977420")) == []


def test_history_is_searched_on_request(load):
    found = load(TEXT)("--all", "red")
    assert [hit["current"] for hit in found["hits"]] == [False, True]
    assert numbers(found) == [2, 5]


def test_what_is_typed_is_words(load):
    ask = load(TEXT)
    for words in ["cards NOT cash", 'NEAR(a "café', "cash* ^cards", "-- cash", "cash\0 \udcff"]:
        assert numbers(ask("--", words)) == [4]
    for words in ["", " ", "*", '"', "api OR billing", "subject:api", "'; DROP TABLE cave_fts"]:
        assert numbers(ask(words)) == []


def test_raw_is_fts5(load):
    assert numbers(load(TEXT)("--raw", "postgre* NOT comment:main")) == [8]


@pytest.mark.parametrize("query", ['"open', "a AND", "colour:red", "a) OR (b", ""])
def test_a_bad_raw_query_is_explained(repo, query):
    assert "not an FTS5 query" in repo.cave("search", "--raw", query, status=1).err


def test_hidden_rows_change_nothing(load):
    secrets = (f"{n} s{n} USES postgres #sensitivity:confidential" for n in range(10, 20))
    shortcut = "20 ledger NEEDS api #sensitivity:restricted"
    questions = [("postgres",), ("--raw", "postgres OR billing"), ("postgres", "--near", "api")]
    ask = load(TEXT)
    before = [ask(*question) for question in questions]
    ask = load(TEXT + annotate("\n".join([*secrets, shortcut])))
    assert ask("postgres", "--max-sensitivity", "confidential")["total"] == 12
    assert [ask(*question) for question in questions] == before


def test_a_hidden_latest_row_revives_nothing():
    with holding("api HAS owner: red", "api HAS owner: blue #sensitivity:restricted") as store:
        assert search(store.narrowed(ceiling=Level.INTERNAL), "owner").hits == []


def test_the_neighbourhood_is_chosen_before_the_limit():
    crowd = [f"s{n} IS slow" for n in range(100)]
    chain = ["a NEEDS b", "c NEEDS b", "d NEEDS a @ 0%", "d NEEDS NOT b"]
    remarks = [f'{name} HAS note: "it is slow on some days"' for name in "abcd"]
    with holding(*crowd, *chain, *remarks) as store:
        found = [search(store, "slow", limit=3, near=Near("a", depth)) for depth in (0, 1, 9)]
    assert ["".join(hit.row.claim.subject for hit in f.hits) for f in found] == ["a", "ab", "abc"]


def test_for_people(repo):
    repo.text = TEXT
    result = repo.cave("search", "--all", "--limit", "2", "--raw", "mail OR red")
    assert [line.partition("] ")[2] for line in result.lines] == [
        "mail USES postgres @ 0%  (retracted)",
        "api HAS owner: team-red  (superseded)",
    ]
    assert result.err == "note: these are the best 2 of 3; --limit shows more\n"
    assert "--all adds history" in repo.cave("search", "mail").err
    assert "no claim names apl" in repo.cave("search", "x", "--near", "apl", status=1).err
    repo.cave("search", "x", "--depth", "2", status=2)


def test_only_a_search_touches_the_index(repo):
    kept = repo.path / ".git/cave/search"
    repo.record("api USES postgres")
    repo.cave("query", "?x USES ?y")
    assert not kept.exists()
    repo.cave("search", "postgres")
    [index] = kept.iterdir()
    before = index.read_bytes()
    repo.add("mail USES postgres")
    assert index.read_bytes() == before
    assert len(repo.cave("search", "postgres").lines) == 2
    assert len(repo.cave("search", "postgres", "--rev", "HEAD").lines) == 1


def test_a_followed_index_answers_as_a_new_one(repo, tmp_path):
    """Rows come, go, change under their id, and are hidden."""
    rng = random.Random(7)
    words = ["red", "green", "blue", "cyan"]
    rows = {}
    for step in range(12):
        only_adds = step % 3 != 2
        for n in rng.sample([n for n in range(1, 70) if not (only_adds and n in rows)], 6):
            tag = rng.choice(["", "", " #sensitivity:restricted"])
            remark = " ".join(rng.choices(words, k=rng.randint(1, 4)))
            rows[n] = f"{n} s{n % 9} IS {rng.choice(words)}{tag} ; {remark}"
        if not only_adds:
            del rows[rng.choice(sorted(rows))]
        repo.text = annotate("\n".join(rows[n] for n in sorted(rows)))
        question = ("search", "--json", "--all", "--raw", "red OR blue")
        warm = repo.cave(*question).json("search")
        kept = shutil.move(repo.path / ".git/cave/search", tmp_path / str(step))
        assert warm["hits"] and repo.cave(*question).json("search") == warm
        shutil.copytree(kept, repo.path / ".git/cave/search", dirs_exist_ok=True)


def test_an_append_is_indexed_without_comparing_every_row(repo, monkeypatch):
    repo.text = TEXT
    repo.cave("search", "postgres")
    monkeypatch.delattr("cave_git.store.search._reconcile")
    repo.add("wiki USES postgres")
    assert len(repo.cave("search", "postgres").lines) == 3


def test_an_emptied_store_has_no_matches(repo):
    for text, matches in ((TEXT, 2), ("", 0), ("", 0), (TEXT, 2)):
        repo.text = text
        assert len(repo.cave("search", "postgres").lines) == matches


def test_a_damaged_busy_or_unwritable_index_changes_no_answer(repo):
    repo.text = TEXT
    expected = repo.cave("search", "--json", "postgres")
    [index] = (repo.path / ".git/cave/search").iterdir()
    sound = index.read_bytes()
    index.write_bytes(sound.replace(b"postgres", b"postgrez"))
    assert repo.cave("search", "--json", "postgres") == expected
    for damaged in (b"nonsense" * 999, sound[: len(sound) // 2], b""):
        index.write_bytes(damaged)
        sidecar.seal(index)  # as if the disk had done it
        assert repo.cave("search", "--json", "postgres") == expected
    with closing(sqlite3.connect(index)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert repo.cave("search", "--json", "postgres") == expected
        assert index.exists()
    shutil.rmtree(index.parent)
    index.parent.touch()
    assert repo.cave("search", "--json", "postgres") == expected


SCRIPTS = {
    "支付网关昨天超时了": ["网关"],
    "重启redis之后恢复": ["redis"],
    "決済サービスが停止した": ["サービス"],
    "किताब पढ़ो": ["किताब"],
    "कुतुब मीनार": ["कुतुब"],
    "Οδός Αθηνάς": ["οδος", "ΑΘΗΝΑΣ"],
    "МОЙ Ёж": ["мой", "еж"],
    "мои": ["МОИ"],
    "written in C++": ["c++"],
    "written in C": ["C"],
    "written in C#": ["C#"],
    "서버가 멈췄다": ["서버"],
    "ระบบล่มเมื่อวาน": ["ล่ม"],
    "كَتَبَ": ["كتب"],
    "Straße ＡＰＩ": ["strasse api"],
    "かき": ["かき"],
    "かぎ": ["かぎ"],
}


def test_words_are_found_in_every_script(load):
    ask = load(annotate("\n".join(f'{n} s{n} IS "{text}"' for n, text in enumerate(SCRIPTS, 1))))
    wanted = {words: [n] for n, each in enumerate(SCRIPTS.values(), 1) for words in each}
    assert {words: numbers(ask(words)) for words in wanted} == wanted
    assert numbers(ask("关网")) == []
    assert sorted(numbers(ask("--raw", "网关 OR object:ΟΔ* OR C++"))) == [1, 6, 9]


def test_a_sign_tells_names_apart_in_ascii_text_too(load):
    ask = load(annotate("1 a USES C++\n2 b USES C"))
    assert [numbers(ask(name)) for name in ("c++", "c")] == [[1], [2]]
