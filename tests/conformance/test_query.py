from tests.conformance import cases
from tests.conformance.cases import Scenario

LATER_OPTIONS = {"--as-of", "--aliases", "--at", "--resolve"}


@cases.load("scenarios", lambda case: case["op"] == "query" and not LATER_OPTIONS & {*case["args"]})
def test_query(case, folder):
    run = Scenario(folder, case, "--json")
    assert run.new_ids == []
    if run.expect["ok"]:
        found = []
        for match in run.result.json("query")["matches"]:
            row = match.get("claim")
            fields = {"id": row["id"], "claim": row["canonical"]} if row else {}
            found.append({"bindings": match["bindings"], **fields})
        found.sort(key=lambda match: (sorted(match["bindings"].items()), match.get("id")))
        assert found == run.expect["matches"]
