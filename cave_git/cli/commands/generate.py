from pathlib import Path

import click

from cave_git import files
from cave_git.cli import options, output
from cave_git.errors import CaveError
from cave_git.language.sensitivity import Level
from cave_git.render import client
from cave_git.store.store import Source


@click.command()
@click.option(
    "--lang",
    type=click.Choice(["typescript", "python"]),
    help="The default is typescript, or python if --out ends in .py.",
)
@click.option(
    "--version", default=client.VERSION, show_default=True, help="The format of the client."
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if --out is out of date.")
@options.ceiling
@options.out
@options.reads
@options.as_json
def command(
    source: Source,
    lang: str | None,
    version: int,
    check: bool,
    ceiling: Level,
    out: Path | None,
    as_json: bool,
) -> None:
    """Write a module of typed readers, one for each type that has EXPECTS shapes.

    \b
    cave-git generate --out src/cave-client.ts
    cave-git generate --out app/knowledge.py --check
    """
    if check and not out:
        raise click.UsageError("--check needs --out: the file to compare.")
    options.protect(source, out)
    language = lang or ("python" if out and out.suffix == ".py" else "typescript")
    text, digest, fields, complete = source.read(
        lambda store: client.generate(store, language, version, ceiling)
    )
    if not complete:
        output.note(f"note: shapes above {ceiling} are left out; see --max-sensitivity")
    if not fields:
        output.note("note: there are no shapes; declare one, such as: service EXPECTS owner")
    if check and out:
        if not out.exists() or out.read_text("utf-8-sig", "replace") != text:
            raise CaveError(f"{out} is out of date", "run this again without --check")
    elif out:
        out.parent.mkdir(parents=True, exist_ok=True)
        files.replace(out, text.encode())
    if as_json:
        document = {"lang": language, "digest": digest, "fields": fields, "text": text}
        output.as_json(output.versioned("generate", **document))
    elif out:
        done = f"{out} is up to date" if check else f"wrote {out}"
        output.say(f"{done}: {output.count(len({field['type'] for field in fields}), 'type')}")
    else:
        output.data(text.encode())
