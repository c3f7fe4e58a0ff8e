from tests.sources.helpers import believed, connected, refused

FILE = "catalog-info.yaml"


def catalog(repo, content, **others):
    return connected(repo, {FILE: content, **others}, format="backstage")


def test_a_name_alone_is_no_identity(repo):
    content = """
        {kind: Component, metadata: {name: pay}}
        ---
        {kind: API, metadata: {name: pay}}
        ---
        {kind: Resource, metadata: {name: 3scale, namespace: shop}}
        ---
    """
    assert catalog(repo, content) == {
        *("component/pay IS component", "api/pay IS api", "resource/shop/3scale IS resource")
    }


def test_short_references_take_the_kind_of_their_field_and_the_namespace_of_their_entity(repo):
    content = """
        kind: Component
        metadata: {name: a, namespace: shop}
        spec:
          owner: red
          system: default/sales
          providesApis: [pay]
          consumesApis: [bank/ledger]
          dependsOn: [resource:db]
          dependencyOf: [component:b]
    """
    a = "component/shop/a"
    assert catalog(repo, content) == {
        *(f"{a} IS component", f"{a} HAS owner: group/shop/red", f"system/sales CONTAINS {a}"),
        *(f"{a} PROVIDES api/shop/pay", f"{a} CONSUMES api/bank/ledger"),
        *(f"{a} NEEDS resource/shop/db", f"component/shop/b NEEDS {a}"),
    }


def test_a_dependency_must_name_its_kind(repo):
    content = "kind: Component\nmetadata: {name: a}\nspec:\n  dependsOn:\n    - db\n"
    assert f"{FILE}:5: db does not say" in refused(repo, {FILE: content}, format="backstage")


def test_references_ignore_case_and_both_ends_give_one_membership(repo):
    content = """
        {kind: Group, metadata: {name: Payments}, spec: {members: [U1], parent: All}}
        ---
        {kind: User, metadata: {name: u1}, spec: {memberOf: [payments]}}
        ---
        {kind: API, metadata: {name: a}, spec: {owner: "Group:default/PAYMENTS"}}
    """
    assert catalog(repo, content) == {
        *("group/payments IS group", "user/u1 IS user", "api/a IS api"),
        *("user/u1 MEMBER-OF group/payments", "group/all CONTAINS group/payments"),
        "api/a HAS owner: group/payments",
    }
    assert len(repo.claims()) == 6


def test_content_that_lives_elsewhere(repo):
    location = f"""
        kind: Location
        metadata: {{name: all}}
        spec:
          targets: [./pay/*.yaml, ./{FILE}, "https://example.invalid/c.yaml", ../out.yaml]
    """
    api = """
        kind: API
        metadata: {name: pay, description: {$text: ../about.txt}}
        spec: {definition: {$text: ./v1/openapi.json}}
    """
    found = catalog(repo, location, **{"pay/api.yaml": api, "about.txt": 'Takes\n"`money`"\n'})
    assert found == {
        *("location/all IS location", "api/pay IS api"),
        "api/pay HAS description: \"Takes '`money`'\"",
        'api/pay HAS definition: "pay/v1/openapi.json"',
    }
    repo.write("about.txt", "Pays")
    notes = repo.cave("connect").err
    assert f"{FILE}:4: note: https://example.invalid/c.yaml is a URL" in notes
    assert f"{FILE}:4: note: ../out.yaml is outside the repository" in notes
    assert 'api/pay HAS description: "Pays"' in believed(repo)


def test_every_item_of_a_list_holds_until_it_leaves(repo):
    content = """
        kind: Component
        metadata: {name: a, tags: [java, spring], links: [{url: "https://a.example/?x=1;y"}]}
        spec: {type: service, lifecycle: production}
    """
    before = catalog(repo, content)
    assert {line.removeprefix("component/a ") for line in before} == {
        *("IS component", "TAGGED tag/java", "TAGGED tag/spring", "HAS type: service"),
        *("HAS lifecycle: production", 'LINKS-TO "https://a.example/?x=1;y"'),
    }
    repo.write(FILE, repo.read(FILE).replace("java, ", ""))
    repo.cave("connect")
    assert believed(repo) == before - {"component/a TAGGED tag/java"}
