"""Every call that a release answered still gives each field and the exit status that it gave."""

import copy

import pytest

from tests.released import recordings
from tests.released.calls import SCENARIOS
from tests.released.compare import differences, loosened, masked, shape
from tests.released.session import play
from tests.support import uid

RECORDED = [(it, name) for it in recordings.releases() for name in recordings.scenarios(it)]
NEW = "01a2af00-38e0-7000-8095-e970987c126b"
OTHER = "01a2af00-38e1-7000-968f-a1b596e5c872"


@pytest.mark.parametrize(("release", "scenario"), RECORDED)
def test_calls_give_what_they_gave(release, scenario, tmp_path):
    session = play(SCENARIOS[scenario], tmp_path)
    report = []
    for call, recorded in recordings.load(release, scenario).items():
        if call not in session.results:
            report.append(f"{call}\n    is no longer called")
        elif found := differences(recorded, session.results[call], session.names):
            report.append("\n    ".join([call, *found]))
    if report:
        pytest.fail("\n".join([f"not as in {release}:", *report]), pytrace=False)


def test_every_scenario_is_recorded():
    assert {name for _, name in RECORDED} == set(SCENARIOS)


def test_a_lost_field_a_changed_value_and_a_changed_status_are_noticed():
    recorded = recordings.load("0.1.0", "query")["cave-git query 'api HAS owner: ?team' --json"]
    now = copy.deepcopy(recorded)
    assert differences(recorded, now, {}) == []
    now["status"] = 1
    del now["json"]["version"]
    now["json"]["matches"][0]["bindings"]["team"] = "team-pink"
    assert differences(recorded, now, {}) == [
        ".status was 0, and is 1",
        ".json.version is gone",
        ".json.matches[0].bindings.team was 'team-blue', and is 'team-pink'",
    ]


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ({"a": None}, {}),
        ({"a": None}, {"a": 0}),
        ({"a": True}, {"a": 1}),
        ({"a": [1]}, {"a": [1, 2]}),
        ({"a": [1, 2]}, {"a": [2, 1]}),
        ({"stdout": ["added 1 row"]}, {"stdout": ["added one row"]}),
        ({"id": uid(1)}, {"id": uid(2)}),
        ({"id": NEW, "cites": NEW}, {"id": NEW, "cites": OTHER}),
        ({"id": NEW}, {"id": NEW[-8:]}),
        (loosened({"hint": "run: x"}), loosened({"hint": ""})),
        (shape({"checks": [{"name": "a"}]}), shape({"checks": [{"title": "a"}]})),
    ],
)
def test_other_changes_are_noticed(was, now):
    assert differences(masked(was, {}), now, {})


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ({"a": [{"b": 1}]}, {"a": [{"b": 1.0, "c": 2}], "d": None}),
        ({"id": NEW}, {"earlier": NEW, "id": OTHER}),
        ({"a": NEW, "b": OTHER}, {"b": NEW, "a": OTHER}),
        ({"at": "2026-12-28T10:00:00Z"}, {"at": "2031-01-02T03:04:05Z"}),
        (loosened({"message": "no verb"}), loosened({"message": "a verb is missing"})),
        (shape({"steps": ["a"]}), shape({"steps": ["b", "c"]})),
    ],
)
def test_what_may_change_is_let_through(was, now):
    assert differences(masked(was, {}), now, {}) == []
