from tests.conformance import cases
from tests.conformance.cases import Scenario, close_to


@cases.scenarios("resolve")
def test_resolve(case, folder):
    run = Scenario(folder, case, "--json")
    found = run.result.json("resolve")
    assert run.new_ids == []
    if "--policy" in case["args"]:
        assert found["policy"] == run.expect["policy"]
    else:
        ranked = [
            [c | {"claim": c["claim"]["canonical"]} for c in contest["candidates"]]
            for contest in found["contested"]
        ]
        assert ranked == close_to(run.expect["contested"])


@cases.scenarios("suggest-alias")
def test_suggest_alias(case, folder):
    run = Scenario(folder, case, "--json")
    run.assert_appended()
    if "--write" not in case["args"]:
        fields = ("entity", "canonical", "score", "confidence")
        found = sorted(
            [s[f] for f in fields] for s in run.result.json("suggest-alias")["suggestions"]
        )
        assert found == close_to([[s[f] for f in fields] for s in run.expect["suggestions"]])
