"""A health report as JSON (schemas/check.json)."""

from cave_git.app.records import Json, camel_case, present, records
from cave_git.engine.shapes.expects import Expectation, Violation
from cave_git.engine.shapes.health import Health, age_in_days
from cave_git.store.store import Store


def health_json(store: Store, report: Health) -> Json:
    by_id = records(
        store,
        [
            *(expectation.row for expectation in report.expectations),
            *(row for disagreement in report.disagreements for row in disagreement.rows),
            *(row for row, _ in report.clashes),
            *(row for fork in report.forks for row in (fork.row, *fork.successors)),
            *report.stale.rows,
            *report.review.rows,
        ],
    )
    return {
        "expectations": [_expectation(e, by_id[e.row.id]) for e in report.expectations],
        "violations": [violation_json(v, by_id[v.expectation.row.id]) for v in report.violations],
        "stale": [{"row": by_id[r.id], "ageDays": age_in_days(r)} for r in report.stale.rows],
        "review": [by_id[row.id] for row in report.review.rows],
        "disagreements": [
            d._asdict() | {"rows": [by_id[row.id] for row in d.rows]} for d in report.disagreements
        ],
        "clashes": [{"row": by_id[row.id], "reason": why} for row, why in report.clashes],
        "forks": [
            {"row": by_id[row.id], "successors": [by_id[end.id] for end in ends]}
            for row, ends in report.forks
        ],
        "coverage": camel_case(report.coverage._asdict()),
    }


def violation_json(violation: Violation, declaration: Json) -> Json:
    return {
        "entity": violation.entity,
        "via": violation.via,
        "expectation": _expectation(violation.expectation, declaration),
        "actualCount": violation.found,
        "actualUnits": list(violation.units),
    }


def _expectation(expectation: Expectation, declaration: Json) -> Json:
    return present(
        {
            "type": expectation.type,
            "kind": "relation" if expectation.is_relation else "attribute",
            "name": expectation.name,
            "cardinality": "one" if expectation.exactly_one else "some",
            "unit": expectation.unit,
            "row": declaration,
        }
    )
