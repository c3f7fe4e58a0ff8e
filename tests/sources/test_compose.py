import pytest

from tests.sources.helpers import believed, connected, declare, refused, write

FILE = "compose.yaml"


def compose(repo, content, **others):
    found = connected(repo, {FILE: content, **others}, format="compose")
    return {line for line in found if not line.endswith(" IS service")}


def test_colons_in_ports_and_images(repo):
    content = """
        x-base: &base {image: "registry.example:5000/redis"}
        services:
          a:
            <<: *base
            ports: [22:22, "127.0.0.1:5000-5010:5000-5010/udp", 9000, "[::1]:81:80"]
          b: {image: "db:16@sha256:abc", ports: [{target: 80, published: "8080"}]}
          c: {build: .}
    """
    assert compose(repo, content) == {
        'a HAS image: "registry.example:5000/redis"',
        *("a EXPOSES port/22", "a PUBLISHES port/22 #to:22", "a EXPOSES port/9000"),
        "a EXPOSES port/5000-5010/udp",
        "a PUBLISHES port/5000-5010/udp #address:127.0.0.1 #to:5000-5010",
        *("a EXPOSES port/80", "a PUBLISHES port/81 #address:::1 #to:80"),
        *("b HAS image: db", 'b HAS image-tag: "16"', 'b HAS image-digest: "sha256:abc"'),
        *("b EXPOSES port/80", "b PUBLISHES port/8080 #to:80"),
    }
    assert repo.cave("query", "?x IS service").lines == ["?x = a", "?x = b", "?x = c"]


def test_one_field_has_two_shapes_and_the_environment_is_left_out(repo):
    content = """
        services:
          a: {depends_on: [db], environment: [A=b=c, TOKEN], profiles: [debug]}
          b:
            depends_on: {db: {condition: service_healthy, required: false}}
            environment: {A: b=c, TOKEN: }
          c: {links: ["db:database"], network_mode: "service:a", volumes_from: ["b:ro"]}
    """
    assert compose(repo, content) == {
        *("a NEEDS db", "a RUNS-IN profile/debug", "b NEEDS db #optional"),
        *("c NEEDS db", "c NEEDS a", "c NEEDS b"),
    }


def test_variables_take_their_defaults_and_never_the_environment(repo, monkeypatch):
    monkeypatch.setenv("TAG", "from-the-shell")
    content = """
        services:
          a: {image: "api:${TAG:-1.10}", command: echo $$HOME}
          b: {image: "${REPO-${ORG:-acme}/b}:${TAG:?set it}", ports: ["${PORT}:80"]}
          c: {image: "c$$"}
    """
    assert compose(repo, content, **{".env": "TAG=from-the-file\n"}) == {
        *("a HAS image: api", 'a HAS image-tag: "1.10"'),
        *("b HAS image: acme/b", 'b HAS image-tag: "${TAG}"', 'c HAS image: "c$"'),
        *("b EXPOSES port/80", 'b PUBLISHES "port/${PORT}" #to:80'),
    }


@pytest.mark.parametrize(
    ("ports", "published"),
    [('!override ["8443:443"]', ["8443"]), ('["8443:443"]', ["8080", "8443"]), ("!reset []", [])],
)
def test_an_override_file_merges_last(repo, ports, published):
    base = 'services: {a: {image: old, ports: ["8080:80"]}}'
    override = f"services:\n  a:\n    image: new\n    ports: {ports}\n"
    write(repo, {FILE: base, "compose.override.yaml": override})
    declare(repo, "compose*.yaml", format="compose")
    repo.cave("connect")
    assert "a HAS image: new" in believed(repo)
    assert repo.cave("query", "a PUBLISHES ?p").lines == [f"?p = port/{n}" for n in published]


def test_extends_and_include_bring_in_more_files(repo):
    content = """
        include: [db/compose.yaml, {path: [compose.yaml]}]
        services:
          a: {extends: {file: lib/common.yaml, service: base}, depends_on: [db]}
          b: {extends: a, image: own}
    """
    others = {
        "db/compose.yaml": "services: {db: {image: pg}}",
        "lib/common.yaml": "services:\n  base:\n    image: shared\n",
    }
    assert compose(repo, content, **others) == {
        *("db HAS image: pg", "a HAS image: shared", "a NEEDS db", "b HAS image: own", "b NEEDS db")
    }
    assert "(lib/common.yaml:3)" in repo.cave("blame", "a HAS image: ?x").out


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("services:\n  a: {extends: b}\n  b: {extends: a}", "extends itself"),
        ("services:\n  a: {extends: {file: gone.yaml, service: b}}", ":2: gone.yaml is missing"),
        ("services:\n  a: web", ":2: the service a is not a mapping"),
        (
            "services:\n  a:\n    image: {a: [b]}\n    ports: [[1]]",
            ":4: an item of ports is a list",
        ),
        ("web: {image: a}", ":1: the file has no services"),
    ],
)
def test_a_file_that_compose_would_refuse_is_refused(repo, content, said):
    assert said in refused(repo, {FILE: content}, format="compose")
