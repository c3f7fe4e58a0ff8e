from functools import partial

import click

from cave_git import extras
from cave_git.app.records import Json, records
from cave_git.cli import options, output
from cave_git.cli.appended import labelled
from cave_git.engine.search.ranking import LIMIT, Found, Meaning, Near, search
from cave_git.git.knowledge import Knowledge
from cave_git.language.sensitivity import Level
from cave_git.store.store import Source, Store


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--all", "history", is_flag=True, help="Search every row, not only current beliefs.")
@click.option("--raw", is_flag=True, help="Read WORDS as an SQLite FTS5 query.")
@click.option("--semantic", is_flag=True, help="Rank by meaning instead, with --model.")
@click.option("--hybrid", is_flag=True, help="Rank by words and by meaning together.")
@click.option(
    "--model",
    metavar="NAME|FOLDER",
    envvar="CAVE_MODEL",
    help="An ONNX embedding model, on Hugging Face or on disk. Also read from $CAVE_MODEL.",
)
@click.option("--near", metavar="ENTITY", help="Search only the claims around this entity.")
@click.option(
    "--depth",
    metavar="N",
    type=click.IntRange(0),
    help="How many relations --near follows.  [default: 1]",
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1),
    default=LIMIT,
    show_default=True,
    help="Show this many.",
)
@options.ceiling
@options.reads
@options.as_json
def command(
    source: Source,
    words: list[str],
    history: bool,
    raw: bool,
    semantic: bool,
    hybrid: bool,
    model: str | None,
    near: str | None,
    depth: int | None,
    limit: int,
    ceiling: Level,
    as_json: bool,
) -> None:
    """Find the claims that hold all of WORDS, best first.

    \b
    cave-git search payment timeout
    cave-git search --raw 'postgre* NOT comment:legacy'
    cave-git search --hybrid --model Xenova/all-MiniLM-L6-v2 why was checkout slow
    """
    text = " ".join(words)
    if not text.strip() and (semantic or hybrid):
        raise click.UsageError("Give some words to search for.")
    if depth is not None and near is None:
        raise click.UsageError("--depth needs --near.")
    if raw + semantic + hybrid > 1:
        raise click.UsageError("--raw, --semantic and --hybrid exclude each other.")
    mode = "semantic" if semantic else "hybrid" if hybrid else "keyword"
    meaning = None if mode == "keyword" else _meaning(source, model)
    around = None if near is None else Near(near) if depth is None else Near(near, depth)

    def answer(whole: Store) -> tuple[Found, dict[str, Json]]:
        store = whole.narrowed(ceiling=ceiling)
        found = search(
            store,
            text,
            limit=limit,
            history=history,
            raw=raw,
            near=around,
            meaning=meaning,
            keywords=not semantic,
        )
        return found, records(store, (hit.row for hit in found.hits if as_json))

    (hits, total), by_id = source.read(answer)
    if as_json:
        entries = [{"score": h.score, "current": h.current, "claim": by_id[h.row.id]} for h in hits]
        output.as_json(output.versioned("search", mode=mode, total=total, hits=entries))
        return
    for hit in hits:
        past = "retracted" if hit.row.claim.conf == 0 else "superseded"
        output.say(labelled(hit.row) + ("" if hit.current else f"  ({past})"))
    if not hits:
        output.note("no matches" + ("" if history else " in current beliefs; --all adds history"))
    elif total > len(hits):
        output.note(f"note: these are the best {len(hits):,} of {total:,}; --limit shows more")


def _meaning(source: Source, model: str | None) -> Meaning:
    libraries = "faiss huggingface_hub numpy onnxruntime platformdirs tokenizers"
    extras.need("semantic", *libraries.split())
    if not model:
        raise click.UsageError("Name a model, as in --model Xenova/all-MiniLM-L6-v2.")
    import platformdirs

    from cave_git.engine.search import embedding, semantic

    kept = (
        source.repository.private
        if isinstance(source, Knowledge)
        else platformdirs.user_cache_path("cave-git")
    )
    return partial(semantic.closeness, embedding.load(model), kept / "vectors")
