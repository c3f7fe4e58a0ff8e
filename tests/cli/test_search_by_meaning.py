import json
import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

import pytest

from cave_git.engine.search.ranking import Ranking, search
from cave_git.errors import CaveError
from cave_git.store.search import Scored
from tests.stores import holding
from tests.support import annotate

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXT = annotate("""
    1 expired-certificate CAUSE login-outage
    2 billing USES postgres
    3 checkout HAS note: "slow because the disk was full"
    4 mail HAS owner: team-red
    5 billing NEEDS ledger
    6 ledger HAS note: "customers are charged twice when it restarts"
    7 users-cannot-sign-in HAS cause: tls #sensitivity:restricted
    8 deploy HAS error: E4471
    9 deploy HAS retries: 3
""")
PARAPHRASE = "why could users not sign in"


@pytest.fixture(scope="module")
def embedding():
    """The module, which loads each model once for all these tests."""
    if not all(map(find_spec, ["onnxruntime", "tokenizers", "faiss"])):
        pytest.skip("needs the semantic extra")
    from cave_git.engine.search import embedding

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(embedding, "load", cache(embedding.load))
        try:
            embedding.load(MODEL)
        except CaveError as error:
            if "found no" not in error.message:
                raise
            pytest.skip(f"cannot download {MODEL}")
        yield embedding


@pytest.fixture
def ask(repo, embedding):
    repo.text = TEXT
    settings = {"CAVE_MODEL": MODEL, "XDG_CACHE_HOME": str(repo.path.parent / "cache")}
    return lambda *args: repo.cave("search", "--json", *args, env=settings).json("search")


def numbers(found):
    return [int(hit["claim"]["id"][-4:], 16) for hit in found["hits"]]


def test_a_paraphrase_that_keywords_miss_is_found(ask):
    assert numbers(ask(PARAPHRASE)) == []
    for mode in ("semantic", "hybrid"):
        found = ask(f"--{mode}", PARAPHRASE)
        assert (found["mode"], found["total"], numbers(found)[0]) == (mode, 8, 1)
    assert numbers(ask("--hybrid", "duplicate payments"))[0] == 6
    assert numbers(ask("--hybrid", "E4471"))[0] == 8


def test_a_new_process_gives_the_same_answer(ask, repo):
    """Native libraries can clash, depending on the order in which they load."""
    result = repo.spawn("search", "--json", "--hybrid", "--model", MODEL, PARAPHRASE)
    assert (result.json("search"), result.err) == (ask("--hybrid", PARAPHRASE), "")


def test_the_score_is_a_cosine(ask):
    hits = ask("--semantic", "billing uses postgres")["hits"]
    assert hits[0]["score"] == pytest.approx(1, abs=1e-5)
    assert all(-1 < hit["score"] < 0.9 for hit in hits[1:])


def test_a_filter_does_not_shorten_the_answer(ask):
    found = ask("--semantic", PARAPHRASE, "--near", "billing", "--limit", "3")
    assert sorted(numbers(found)) == [2, 5, 6]


def test_only_new_text_is_embedded_and_the_cache_changes_no_answer(
    ask, repo, embedding, monkeypatch
):
    embedded = []
    embed = embedding.Model.embed
    monkeypatch.setattr(
        embedding.Model, "embed", lambda model, text: embedded.append(text) or embed(model, text)
    )
    ask("--semantic", "storage")
    assert len(embedded) == 9
    repo.add("archive USES tape-drive ; cold", "billing USES postgres @src:scan")
    warm = ask("--hybrid", "storage")
    assert embedded[9:] == ["storage", "archive uses tape drive. cold"]
    [kept] = (repo.path / ".git/cave/vectors").iterdir()
    kept.write_bytes(b"nonsense" * 999)
    assert ask("--hybrid", "storage") == warm
    shutil.rmtree(repo.path / ".git/cave")
    assert ask("--hybrid", "storage") == warm


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache folder by XDG_CACHE_HOME")
def test_a_db_store_answers_as_the_text_does(ask, repo):
    repo.cave("sync", "--db", "store.db", "-", "--no-record", input=TEXT)
    assert ask("--semantic", "--db", "store.db", PARAPHRASE) == ask("--semantic", PARAPHRASE)
    assert any((repo.path.parent / "cache/cave-git/vectors").iterdir())


def test_a_model_in_a_folder(ask, repo):
    from huggingface_hub import hf_hub_download

    def refusal():
        return repo.cave("search", "--semantic", "--model", "model", "x", status=1).err

    def fetch(file):
        name = repo.path / "model" / Path(file).name
        name.unlink(missing_ok=True)
        name.symlink_to(hf_hub_download(MODEL, file, local_files_only=True))

    (repo.path / "model").mkdir()
    assert refusal().startswith("model: found no tokenizer.json")
    fetch("tokenizer.json")
    assert refusal().startswith("model: found no onnx/model.onnx")
    repo.write("model/model.onnx", "half a download")
    assert refusal().startswith("model: not a usable sentence embedding model")
    fetch("onnx/model.onnx")
    repo.write("model/1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    by_first_token = ask("--semantic", "--model", "model", "word " * 2000)
    assert (
        by_first_token["hits"][0]["score"] != ask("--semantic", "word " * 2000)["hits"][0]["score"]
    )
    assert len(list((repo.path / ".git/cave/vectors").iterdir())) == 2


@pytest.fixture
def model_with(embedding, folder):
    """Loads the model from a folder that has these other files."""
    from huggingface_hub import hf_hub_download

    def model_with(files):
        place = Path(mkdtemp(dir=folder.path))
        for file in ("tokenizer.json", "onnx/model.onnx"):
            source = hf_hub_download(MODEL, file, local_files_only=True)
            (place / Path(file).name).symlink_to(source)
        for name, settings in files.items():
            folder.write(place / name, json.dumps(settings))
        return embedding.load(str(place))

    return model_with


@pytest.mark.parametrize(
    ("mode", "flag", "weights"),
    [
        ("cls", "cls_token", [1, 0, 0, 0]),
        ("lasttoken", "lasttoken", [0, 0, 0, 1]),
        ("mean", "mean_tokens", [1, 1, 1, 1]),
        ("weightedmean", "weightedmean_tokens", [1, 2, 3, 4]),
    ],
)
def test_tokens_are_pooled_as_the_model_says(model_with, mode, flag, weights):
    import numpy as np

    for settings in ({"pooling_mode": mode}, {f"pooling_mode_{flag}": True}):
        model = model_with({"1_Pooling/config.json": settings})
        ids = np.array([model._tokenizer.encode("red apple").ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        expected = weights @ model._session.run(None, inputs)[0][0]
        assert model.embed("red apple") == pytest.approx(
            expected / np.linalg.norm(expected), abs=1e-6
        )


def test_an_unknown_pooling_mode_is_refused(model_with):
    with pytest.raises(CaveError, match="the pooling mode median is not one of"):
        model_with({"1_Pooling/config.json": {"pooling_mode": "median"}})


def test_a_text_is_cut_at_the_length_that_the_model_states(model_with):
    def reads(model, tokens):
        """Two more tokens stand around the words."""
        one, other = (model.embed("word " * (tokens - 3) + last) for last in ("red", "blue"))
        return (one != other).any()

    tokenizer = {"tokenizer_config.json": {"model_max_length": 512}}
    models = {
        128: model_with({"tokenizer_config.json": {"model_max_length": 1e30}}),
        256: model_with(tokenizer | {"sentence_bert_config.json": {"max_seq_length": 256}}),
        512: model_with(tokenizer),
    }
    for length, model in models.items():
        assert reads(model, length) and not reads(model, length + 1)
    assert len({model.digest for model in models.values()}) == 3


def test_wrong_usage(repo, embedding):
    assert "Name a model" in repo.cave("search", "--hybrid", "x", status=2).err
    repo.cave("search", "--hybrid", " ", "--model", MODEL, status=2)
    repo.cave("search", "--hybrid", "--raw", "x", "--model", MODEL, status=2)
    assert "--exact needs" in repo.cave("search", "--exact", "x", status=2).err


def test_without_the_extra_it_says_how_to_install_it(repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    result = repo.cave("search", "--semantic", "--model", MODEL, "x", status=1)
    assert 'pip install ".[semantic]"' in result.err


@pytest.mark.parametrize(
    ("limit", "agreed", "winner", "score"),
    [(1, 50, 50, 2 / 110), (1, 51, 1, 1 / 61), (11, 55, 55, 2 / 115), (11, 56, 1, 1 / 61)],
)
def test_ranks_are_fused_to_a_depth_and_ties_go_by_id(limit, agreed, winner, score):
    """The arms agree on one row alone, which each has at the rank `agreed`."""
    claims = [f"n{n} IS {'red' if n <= agreed else 'blue'}" for n in range(1, 2 * agreed)]

    def meaning(words, candidates, wanted):
        ids = sorted(row.id for row in candidates.rows())
        order = [*ids[agreed:], ids[agreed - 1]]
        return Ranking([Scored(id, -rank) for rank, id in enumerate(order)], len(ids))

    with holding(*claims) as store:
        best = search(store, "red", limit=limit, meaning=meaning).hits[0]
    assert (best.row.claim.subject, best.score) == (f"n{winner}", pytest.approx(score))
