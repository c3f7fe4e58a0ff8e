"""The peer: Oxigraph, a native graph store, given the same claims as bare triples.

Run as a script, it loads a file or answers a query, so that it is timed as a whole process too.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import Literal, NamedNode, RdfFormat, Store, Triple, serialize


def write_triples(text: bytes, path: Path) -> None:
    serialize(_triples(text), path, RdfFormat.N_TRIPLES)


def _triples(text: bytes) -> Iterator[Triple]:
    from cave_git.text import reader

    for document in reader.documents("corpus", text):
        for claim in (statement.claim for statement in document):
            target = NamedNode(f"c:{claim.object}") if claim.object else Literal(claim.value or "")
            predicate = NamedNode(f"c:{claim.attribute or claim.verb}")
            yield Triple(NamedNode(f"c:{claim.subject}"), predicate, target)


def load(store: str, triples: str) -> None:
    loaded = Store(store)
    loaded.bulk_load(path=triples, format=RdfFormat.N_TRIPLES)
    loaded.flush()


def dependants(store: str, name: str) -> None:
    answers = Store.read_only(store).query(f"SELECT ?x WHERE {{ ?x <c:NEEDS>+ <c:{name}> }}")
    print("\n".join(answer[0].value for answer in answers))


if __name__ == "__main__":
    {"load": load, "dependants": dependants}[sys.argv[1]](*sys.argv[2:])
