from tests.conformance import cases


def stored(path):
    lines = cases.lines(path)
    rows = []
    for row in cases.sql(path, "SELECT * FROM cave_claim ORDER BY tx"):
        id, columns = row["id"], dict(row)
        assert columns.pop("id") == columns.pop("tx")
        del columns["raw_line"]
        contexts = cases.sql(path, "SELECT context FROM cave_context WHERE claim_id = ?", id)
        tags = cases.sql(
            path, "SELECT key, value FROM cave_tag WHERE claim_id = ? ORDER BY 1, 2", id
        )
        columns["contexts"] = sorted(context for (context,) in contexts)
        rows.append(columns | {"tags": [list(tag) for tag in tags], "canonical": lines[id]})
    index = {id: n for n, id in enumerate(lines)}
    return rows, cases.spelled(cases.edges(path), index)


@cases.load("language")
def test_import(case, folder):
    folder.write("in.cave", case["input"])
    db = folder.path / "store.db"
    result = folder.cave("import", "--db", db, "in.cave", "--strict", status=0 if case["ok"] else 1)
    if case["ok"]:
        assert stored(db) == (cases.close_to(case["rows"]), sorted(case["edges"]))
        return
    reported = {
        line.split(":")[1] for line in result.err.split("\n") if line.startswith("in.cave:")
    }
    assert sorted(map(int, reported)) == case["lines"]
    assert stored(db) == ([], [])
    if lenient := case.get("lenient"):
        folder.cave("import", "--db", db, "in.cave", "--lenient")
        assert stored(db) == (cases.close_to(lenient["rows"]), sorted(lenient["edges"]))
