"""The approximate search, with a model of synthetic vectors and limits that small stores pass."""

import random
import shutil
import zlib
from importlib.util import find_spec

import pytest

from tests.support import annotate, uid

if not all(map(find_spec, ["tokenizers", "faiss", "onnxruntime"])):
    pytest.skip("needs the semantic extra", allow_module_level=True)

import numpy as np

from cave_git.engine.search import embedding, semantic, sketch
from cave_git.store import sketches

ROWS = [f"{n} s{n} USES p{n % 7} ; w{n % 11} w{n % 13}" for n in range(2, 400, 2)]


class Model:
    """A text's vector is the sum of a random vector for each of its words."""

    size, digest = 33, "synthetic"

    def embed(self, text):
        seeds = [zlib.crc32(word.strip(".").encode()) for word in text.split()]
        total = sum(np.random.default_rng(seed).normal(size=self.size) for seed in seeds)
        return (total / np.linalg.norm(total)).astype(np.float32)


@pytest.fixture
def ask(repo, monkeypatch):
    monkeypatch.setattr(embedding, "load", lambda name: Model())
    monkeypatch.setattr(semantic, "EXACT_UP_TO", 20)
    monkeypatch.setattr(semantic, "SHORTLIST", 1)
    monkeypatch.setattr(semantic, "_SHORTLIST_PER_HIT", 1)  # so that any other shortlist shows
    monkeypatch.setattr(sketches, "_PAGE_ROWS", 16)
    repo.text = text(ROWS)
    cache = str(repo.path.parent / "cache")

    def ask(*options, words="w3 p2", mode="--semantic"):
        command = ("search", "--json", mode, "--model", "synthetic", words, *options)
        return repo.cave(*command, env={"XDG_CACHE_HOME": cache}).json("search")

    return ask


@pytest.fixture
def read(monkeypatch):
    """The subject of each claim that a search turns into prose."""
    subjects, prose = [], semantic.prose
    monkeypatch.setattr(semantic, "prose", lambda c: subjects.append(c.subject) or prose(c))
    return subjects


def text(rows):
    return annotate("\n".join(sorted(rows, key=lambda row: int(row.split()[0]))))


def cold(repo, ask, *options):
    shutil.rmtree(repo.path / ".git/cave")
    return ask(*options)


def claims(found):
    return [hit["claim"]["canonical"].split() for hit in found["hits"]]


def subjects(found):
    return [words[0] for words in claims(found)]


@pytest.mark.parametrize("mode", ["--semantic", "--hybrid"])
def test_it_finds_what_the_exact_search_does_and_says_that_it_is_approximate(
    ask, repo, monkeypatch, mode
):
    monkeypatch.setattr(semantic, "SHORTLIST", 75)
    exact = ask("--exact", "--limit", "10", mode=mode)
    assert "approximate" not in exact and not any(repo.path.glob(".git/cave/search/meanings*"))
    assert ask("--limit", "10", mode=mode) == exact | {"approximate": True}
    command = ("search", mode, "--model", "synthetic", "--limit", "10", "w3")
    assert "approximate; --exact" in repo.cave(*command).err
    assert "approximate" not in repo.cave(*command, "--exact").err


def test_a_warm_search_reads_only_its_shortlist_and_the_new_rows(ask, repo, read):
    before = ask()
    read.clear()
    assert ask() == before
    assert sorted(read) == sorted(subjects(before))
    repo.add("w3 USES p2")
    read.clear()
    after = ask()
    assert sorted(read) == sorted(["w3", *subjects(after)])
    assert (subjects(after)[0], after["total"]) == ("w3", len(ROWS) + 1)


def test_superseded_rows_and_import_digests_take_no_place(ask, repo):
    revised = [f"{n} w3 HAS p2: {n}" for n in range(401, 500)]
    repo.text = text([*ROWS, *revised, "500 w3 HAS connect-digest: p2"])
    found = ask()
    assert found["approximate"] and (found["total"], len(found["hits"])) == (len(ROWS) + 1, 20)
    assert subjects(found).count("w3") == 1 and all(hit["current"] for hit in found["hits"])
    assert subjects(ask("--all")).count("w3") > 1


def test_a_tight_filter_is_applied_first_and_a_loose_one_afterwards(ask, repo):
    repo.text = text([*ROWS, *(f"{401 + n} hub NEEDS p{n}" for n in range(5))])
    tight, loose = ask("--near", "s2"), ask("--near", "hub", "--depth", "2")
    assert "approximate" not in tight and loose["approximate"]
    assert {words[2] for words in claims(loose)} <= {f"p{n}" for n in range(5)}
    exact = ask("--near", "hub", "--depth", "2", "--exact")
    assert (len(loose["hits"]), loose["total"]) == (20, exact["total"])


@pytest.mark.parametrize(
    ("rows", "candidates", "shortlist", "expected"),
    [
        (200_000, 180_000, 1000, True),
        (200_000, 15_000, 1000, True),
        (2_000_000, 15_000, 1000, False),
        (200_000, 180_000, 200_000, False),
    ],
)
def test_the_index_is_used_only_where_it_is_cheaper(rows, candidates, shortlist, expected):
    assert semantic.index_is_cheaper(rows, candidates, shortlist) == expected


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_followed_any_changes_answers_as_a_new_one(ask, repo, seed):
    """Rows arrive out of order, go, are edited and are hidden. Many have the same sketch."""
    rng = random.Random(seed)
    rows = dict(row.split(" ", 1) for row in ROWS)
    for _ in range(3):
        for _ in range(3):
            ask()
            best = [str(int(hit["claim"]["id"][-4:], 16)) for hit in ask("--limit", "3")["hits"]]
            match rng.choice(["arrive", "arrive", "go", "edit", "hide"]):
                case "arrive":
                    rows |= {str(n): f"w3 USES p2 @c{n}" for n in rng.sample(range(3, 600, 2), 12)}
                case "go":
                    del rows[best[0]], rows[best[2]]
                case "edit":
                    rows[rng.choice(list(rows))] = f"p2 USES w3 @c{rng.random()}"
                case "hide":
                    rows["1"] = f"{rows[best[0]].partition(' ;')[0]} #sensitivity:restricted"
            repo.text = text(f"{n} {claim}" for n, claim in rows.items())
        assert ask() == cold(repo, ask)


def test_a_damaged_or_unwritable_index_changes_no_answer(ask, repo):
    expected = ask()
    [index] = (repo.path / ".git/cave/search").iterdir()
    index.write_bytes(index.read_bytes()[:8192] + bytes(20_000))
    assert ask() == expected
    shutil.rmtree(index.parent)
    index.parent.write_text("a file in the folder's place")
    assert ask() == expected


def test_hidden_rows_change_neither_the_answer_nor_how_it_is_found(ask, repo):
    hidden = [f"{n} w3 USES p2 @c{n} #sensitivity:restricted" for n in range(1, 800, 2)]
    for visible in (ROWS, ROWS[:30], ROWS[:20]):
        repo.text = text(visible)
        expected = ask("--max-sensitivity", "internal")
        repo.text = text(visible + hidden)
        assert set(subjects(ask("--max-sensitivity", "restricted"))) == {"w3"}
        assert ask("--max-sensitivity", "internal") == expected


def test_a_db_store_answers_as_the_text_does_as_it_grows(ask, repo, read):
    for rows in (ROWS, [*ROWS, "3 w3 USES p2"]):
        repo.text = text(rows)
        expected = ask()
        repo.cave("sync", "--db", "store.db", "-", "--no-record", input=text(rows))
        read.clear()
        assert ask("--db", "store.db") == expected
    assert len(read) == 1 + 20


def test_a_score_is_near_the_cosine_and_owes_nothing_to_other_rows():
    vectors = np.random.default_rng(0).normal(size=(300, 384)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    page = sketches.Page([uid(n) for n in range(300)], b"".join(sketch.sketches(vectors)))
    together = sketch.estimate(vectors[0], [page]).scores
    pages = [sketches.Page([""], *sketch.sketches(vector[np.newaxis])) for vector in vectors]
    assert together.tolist() == sketch.estimate(vectors[0], pages).scores.tolist()
    assert together / together[0] == pytest.approx(vectors @ vectors[0], abs=0.03)
