from tests.conformance import cases
from tests.conformance.cases import Scenario


@cases.scenarios("query")
def test_query(case, folder):
    run = Scenario(folder, case, "--json", "--conditions")
    assert run.new_ids == []
    if run.expect["ok"]:
        found = []
        for match in run.result.json("query")["matches"]:
            row = match.get("claim")
            fields = {"id": row["id"], "claim": row["canonical"]} if row else {}
            reading = {"at": match["at"]["text"]} if "at" in match else {}
            found.append({"bindings": match["bindings"], **fields, **reading})
        found.sort(key=lambda match: (sorted(match["bindings"].items()), match.get("id")))
        assert found == run.expect["matches"]
