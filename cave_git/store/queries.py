"""The few reads that a filter cannot express, or that would be too slow through one."""

import json
from collections.abc import Collection, Iterable

from cave_git.language.sensitivity import Level, level_of, tag_level
from cave_git.store import filters
from cave_git.store.store import Store
from cave_git.store.tables import IN_LIST, listed

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def beliefs_under(store: Store, key_starts: Iterable[tuple[object, ...]]) -> list[str]:
    """The ids of the believed rows whose claim keys start with any of these lists of parts."""
    found = store.connection.execute(
        f"""SELECT c.id FROM json_each(?) start CROSS JOIN cave_claim c
            ON c.claim_key > start.value AND c.claim_key < start.value || '~'
            WHERE {filters.is_among("believed", store.as_of)} AND {store.visible}""",
        [listed(_to_json(parts).removesuffix("]") for parts in key_starts)],
    )
    return [id for (id,) in found]


def keys_with_rivals(store: Store, naming: Collection[str], aliased: Collection[str]) -> list[str]:
    """A claim key for each fact that several beliefs may answer, among those about any `naming`.

    One belief is enough where a rival may use an alias, or may have a value that is not named.
    """
    several = f"""GROUP BY +c.subject, c.verb, c.object, c.attribute, c.value_text IS NULL
        HAVING count(*) > 1 OR c.subject {IN_LIST} OR c.object {IN_LIST}
        OR c.value_text {IN_LIST}"""
    tail = several, listed(aliased), listed(aliased), listed(naming)
    found = store.sql("c.claim_key", {"naming": naming or None, "among": "believed"}, tail=tail)
    return [key for (key,) in found]


def values_of_two(store: Store) -> Iterable[tuple[str, str, str, str]]:
    """Each non-numeric value that exactly two subjects assert: both, the attribute, the value."""
    columns = "min(c.subject), max(c.subject), c.attribute, min(c.value_text)"
    is_text = "+c.attribute IS NOT NULL AND c.value_num IS NULL"
    pairs = """GROUP BY +c.attribute, trim(c.value_text, '"`')
        HAVING count(DISTINCT c.subject) = 2 ORDER BY 3, 4"""
    return store.sql(columns, {"among": "asserted"}, (is_text,), tail=(pairs,))


def labels(store: Store) -> dict[str, Level]:
    """The sensitivity of every row that has a label, by id. Hidden rows are included."""
    execute = store.connection.execute
    keys = (key for (key,) in execute("SELECT DISTINCT key FROM cave_tag") if tag_level(key, None))
    tags = execute(f"SELECT claim_id, key, value FROM cave_tag WHERE key {IN_LIST}", [listed(keys)])
    return {id: level for level, id in sorted((level_of([(k, v)]), id) for id, k, v in tags)}
