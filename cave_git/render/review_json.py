"""A review as JSON (schemas/diff.json)."""

from cave_git.app.health_json import violation_json
from cave_git.app.records import Json, present, record
from cave_git.engine.review.items import (
    BeliefChange,
    Dispute,
    Item,
    Review,
    Rewrite,
    Setting,
    Verdict,
)


def document(review: Review, *, stat: bool = False) -> Json:
    return present(
        {
            "old": review.old._asdict(),
            "new": review.new._asdict(),
            "merge": review.merge,
            "maxSensitivity": str(review.ceiling),
            "counts": review.counts(),
            "items": None
            if stat
            else [{"kind": i.kind, **present(_item(i))} for i in review.items],
        }
    )


def _item(item: Item) -> Json:
    match item:
        case BeliefChange(_, moved, via):
            return {
                "entity": moved.new.claim.subject,
                "move": moved.move,
                "old": moved.old and record(moved.old),
                "new": record(moved.new),
                "steps": [row.id for row in moved.steps],
                "qualifiers": [
                    {"role": q.role, "depth": q.depth, "row": record(q.row)}
                    for q in moved.qualifiers
                ],
                "via": via and record(via),
            }
        case Rewrite(_, old, new, under):
            return {
                "entity": old.claim.subject,
                "old": record(old),
                "new": new and record(new),
                "under": under and {"role": under[1], "row": record(under[0])},
            }
        case Verdict(_, violation):
            declaration = record(violation.expectation.row)
            return {"entity": violation.entity, "violation": violation_json(violation, declaration)}
        case Setting():
            return {"name": item.name, "from": item.old, "to": item.new}
        case Dispute(_, rows, current, reason):
            return {
                "entity": rows[0].claim.subject,
                "rows": list(map(record, rows)),
                "current": current and record(current),
                "reason": reason,
            }
