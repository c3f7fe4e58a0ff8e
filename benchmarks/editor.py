"""What an editor waits for after a keystroke, from a language server that is running."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.bench import CAVE_GIT, Bench
from benchmarks.measure import Cost, once, reported, reporting
from benchmarks.result import START, Result

TYPED = "main/service-77 HAS owner: team-1\nmain/new IS service\nmain/new NEEDS service-12"
TARGETS = {"diagnostics after a keystroke": 0.5, "completion": 0.5}


def editor(bench: Bench) -> Iterator[Result]:
    """Each is the median over the keystrokes of three lines, typed at the end of a file."""
    files = [bench.folder / "knowledge.cave", *bench.folder.glob("knowledge.d/*.cave")]
    yield from asyncio.run(_measured(bench, max(files, key=lambda file: file.stat().st_size)))


async def _measured(bench: Bench, file: Path) -> list[Result]:
    client, published = LanguageClient("benchmark", "1"), asyncio.Queue[object]()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda got: published.put_nowait(got))
    report = bench.folder / ".git/editor-cost"
    await client.start_io(*reporting(str(report), [CAVE_GIT, "lsp"]), cwd=bench.folder)
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    uri, text = file.as_uri(), file.read_text("utf-8")
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "cave", 0, text))
    )
    await published.get()
    line, version = text.count("\n"), 0

    def complete(cursor: types.Position) -> Awaitable[object]:
        asked = types.CompletionParams(types.TextDocumentIdentifier(uri), cursor)
        return client.text_document_completion_async(asked)

    async def typing(answer: Callable[[types.Position], Awaitable[object]]) -> tuple[float, float]:
        """Type the lines, timing each keystroke up to its answer. Then delete them."""
        cursor, waits, starts = types.Position(line, 0), [], []
        for number, key in enumerate(TYPED):
            if number % 12 == 0:
                starts.append(once(START, bench.folder).seconds)
            began = time.perf_counter()
            change(cursor, cursor, key)
            cursor = _after(cursor, key)
            await answer(cursor)
            waits.append(time.perf_counter() - began)
            if answer is complete:
                await published.get()
        change(types.Position(line, 0), cursor, "")
        await published.get()
        return statistics.median(waits), statistics.median(starts)

    def change(start: types.Position, end: types.Position, new: str) -> None:
        nonlocal version
        version += 1
        name = types.VersionedTextDocumentIdentifier(version, uri)
        edit = types.TextDocumentContentChangePartial(types.Range(start, end), new)
        client.text_document_did_change(types.DidChangeTextDocumentParams(name, [edit]))

    timed = [await typing(lambda _: published.get()), await typing(complete)]
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    peak = reported(report.read_text())[0].megabytes
    return [
        Result(work, Cost(wait, peak), "start", start)
        for work, (wait, start) in zip(TARGETS, timed, strict=True)
    ]


def _after(cursor: types.Position, key: str) -> types.Position:
    if key == "\n":
        return types.Position(cursor.line + 1, 0)
    return types.Position(cursor.line, cursor.character + 1)
