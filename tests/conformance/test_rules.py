from tests.conformance import cases
from tests.conformance.cases import Scenario


@cases.scenarios("derive", "act")
def test_derive_and_act(case, folder):
    Scenario(folder, case).assert_appended()
