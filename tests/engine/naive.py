"""Random queries, and their meaning as nested loops over every belief."""

import fnmatch
from dataclasses import dataclass

from hypothesis import strategies as st

NAMES = st.sampled_from("abcd")
ENDINGS = st.sampled_from(["", "", "", "@src:other", "@ 0%"])
CLAIM = st.one_of(
    st.tuples(NAMES, st.sampled_from(["NEEDS", "NEEDS", "USES"]), NAMES, ENDINGS),
    st.tuples(NAMES, st.just("HAS n:"), st.sampled_from("123"), ENDINGS),
    st.tuples(NAMES, st.just("HAS owner:"), NAMES, ENDINGS),
).map(" ".join)
VERBS = ["NEEDS", "USES", "NEEDED-BY", "(NEEDS|USES)", "(USES|NEEDED-BY)"]


@dataclass
class Query:
    parts: list  # of (subject, verb, target), (variable, operator, value) and (keyword, parts)
    plain: list
    aggregate: tuple | None  # a function, a variable, and the least value to keep
    order: tuple | None  # a column, and whether it descends
    limit: int | None

    @property
    def text(self):
        lines = [spelt(self.parts)]
        measure = ["{}({})".format(*self.aggregate)] if self.aggregate else []
        if self.plain or measure:
            lines.append(f"SELECT {', '.join(self.plain + measure)}")
        if measure and self.aggregate[2]:
            lines.append(f"WHERE {measure[0]} >= {self.aggregate[2]}")
        if self.order:
            lines.append(f"ORDER BY {self.order[0]}{' DESC' * self.order[1]}")
        return "\n".join(lines + [f"LIMIT {self.limit}"] * (self.limit is not None))


def spelt(parts):
    return ", ".join(" ".join(p) if len(p) == 3 else f"{p[0]} ({spelt(p[1])})" for p in parts)


@st.composite
def scopes(draw, outer=(), depth=0):
    """Parts, and the variables that can be seen after them. ?n and ?m hold numbers."""
    parts, known = [], list(outer)
    for _ in range(draw(st.integers(1, 2 if depth else 3))):
        ends = st.sampled_from(["?x", "?x", "?y", "?y", "_", "a", "?z", "?w"][: 6 + depth])
        subject, target = draw(ends), draw(ends)
        verb = draw(st.sampled_from([*VERBS, "HAS n:", "HAS n:", "HAS owner:"]))
        if verb == "HAS n:":
            target = draw(st.sampled_from(["?n", "?m", "_", "2"]))
        elif verb in VERBS:
            anchored = {subject, target} & {"a", *known}
            verb += draw(st.sampled_from(["", "", "+", "*" if anchored else "+"]))
        parts.append((subject, verb, target))
        known += [slot for slot in (subject, target) if slot[0] == "?" and slot not in known]
    for keyword in ("OPTIONAL", "UNLESS"):
        if depth < 2 and draw(st.integers(0, 1 + 2 * depth)) == 1:
            inner, seen = draw(scopes(known, depth + 1))
            parts.append((keyword, inner))
            known = seen if keyword == "OPTIONAL" else known
    if known and draw(st.booleans()):
        left = draw(st.sampled_from(known))
        tests = [("IN", "(a, b, 1)"), ("NOT IN", "(a, 2)"), ("MATCHES", '"[bc1]*"'), (">", "1")]
        tests += [(operator, other) for other in known for operator in ("=", "!=")]
        parts.append((left, *draw(st.sampled_from(tests))))
    return parts, known


@st.composite
def queries(draw):
    parts, known = draw(scopes())
    plain, aggregate, columns = [], None, known
    if known and draw(st.booleans()):
        columns = plain = draw(st.lists(st.sampled_from(known), max_size=2, unique=True))
        if not plain or draw(st.booleans()):
            name = draw(st.sampled_from(known))
            functions = ["count", "sum", "min", "max"] if name in ("?n", "?m") else ["count"]
            aggregate = draw(st.sampled_from(functions)), name, draw(st.integers(0, 2))
            columns = [*plain, "{}({})".format(*aggregate)]
    rarely = st.sampled_from([False, False, False, True])
    order = (
        (draw(st.sampled_from(columns)), draw(st.booleans())) if known and draw(rarely) else None
    )
    return Query(parts, plain, aggregate, order, draw(st.integers(0, 4)) if draw(rarely) else None)


def answers(store, query):
    """The bindings of each answer, in no order and with no LIMIT, keyed as a result keys them."""
    claims = [row.claim for row in store.rows(among="asserted")]
    found = solutions(claims, query.parts, {})
    if not (query.plain or query.aggregate):
        return [{name[1:]: v for name, v in s.items() if name[0] == "?" and v} for s in found]
    groups = {} if query.plain else {(): []}
    for solution in found:
        groups.setdefault(tuple(solution[name] for name in query.plain), []).append(solution)
    result = []
    for key, members in groups.items():
        row = {name[1:]: value for name, value in zip(query.plain, key, strict=True) if value}
        if query.aggregate:
            function, name, least = query.aggregate
            facts = {(s[f"fact of {name}"], s[name]) for s in members if s[name]}
            values = [value for _, value in facts]
            if function == "count":
                total = len(set(values))
            elif function == "sum":
                total = sum(map(int, values))
            else:
                total = {"min": min, "max": max}[function](map(int, values), default=None)
            if least and (total is None or total < least):
                continue
            row |= {} if total is None else {f"{function}({name})": str(total)}
        result.append(row)
    return result


def solutions(claims, parts, given):
    found = [given]
    for part in parts:
        found = [longer for solution in found for longer in _step(claims, part, solution)]
    return found


def _step(claims, part, solution):
    if part[0] == "UNLESS":
        return [] if solutions(claims, part[1], solution) else [solution]
    if part[0] == "OPTIONAL":
        return solutions(claims, part[1], solution) or [dict.fromkeys(_bound(part[1])) | solution]
    subject, verb, target = part
    if verb in _TESTS:
        left, right = solution[subject], solution.get(target, target)
        return [solution] if left and right and _TESTS[verb](left, right) else []
    extended = []
    for pair in _pairs(claims, verb):
        longer = dict(solution)
        for slot, text in zip((subject, target), pair, strict=True):
            if slot[0] == "?" and slot not in longer:
                longer |= {slot: text, f"fact of {slot}": pair}
            if slot != "_" and longer.get(slot, slot) != text:
                break
        else:
            extended.append(longer)
    return extended


def _bound(parts):
    for part in parts:
        if part[0] == "OPTIONAL":
            yield from _bound(part[1])
        elif len(part) == 3:
            yield from (slot for slot in part if slot[0] == "?")


def _pairs(claims, verb):
    if verb.startswith("HAS"):
        return [(c.subject, c.value) for c in claims if c.attribute == verb[4:-1]]
    verbs = verb.strip("()+*").split("|")
    hops = [(c.subject, c.object) for c in claims if c.verb in verbs]
    hops += [(c.object, c.subject) for c in claims if c.verb == "NEEDS" and "NEEDED-BY" in verbs]
    if verb[-1] not in "+*":
        return hops
    paths = {*hops, *((name, name) for name in "abcd" if verb[-1] == "*")}
    while more := {(a, d) for a, b in paths for c, d in hops if b == c} - paths:
        paths |= more
    return sorted(paths)


_TESTS = {
    "=": str.__eq__,
    "!=": str.__ne__,
    ">": lambda left, right: left.isdigit() and left > right,
    "IN": lambda left, right: left in right[1:-1].split(", "),
    "NOT IN": lambda left, right: left not in right[1:-1].split(", "),
    "MATCHES": lambda left, right: fnmatch.fnmatchcase(left, right[1:-1]),
}
