"""Credentials are noted, refused on request, and never repeated. None of these is a real one."""

import logging

import pytest

from cave_git import KnowledgeBase
from cave_git.language import credentials

KEY = "AK" + "IA" + "Q7" * 8
TOKEN = "gh" + "p_" + "aB3" * 12
PASSWORD = "s3" + "Cr3tzq"
SECRETS = {
    KEY: "key {}",
    TOKEN: "https://{}@example.com",
    "xo" + "xb-" + "12345-" + "abcdef" * 3: "{}",
    "sk" + "_live_" + "a1" * 12: "{}",
    "ey" + "JhbGciOiJ9xx." + "ey" + "JzdWIiOiIxIn0." + "c2ln" * 4: "{}",
    "-----BEGIN " + "RSA PRIVATE" + " KEY----- MIIEow": '"{}"',
    PASSWORD: "postgres://app:{}@db.example.com/shop",
    PASSWORD + "2": "Server=db;Pass" + "word={};Port=1",
}


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_credential_is_found_and_masked(secret):
    text = SECRETS[secret].format(secret)
    assert credentials.kind_of(text)
    assert credentials.masked(text) == SECRETS[secret].format("[redacted]")
    assert credentials.kind_of(credentials.masked(text)) is None


@pytest.mark.parametrize(
    "text",
    [
        *("postgres://app:${PW}@db", "postgres://app:password@db", "https://host:8080/a@b"),
        *("git@example.com:org/repo", "task-" + "a1" * 20, "db-login-v2", "DB_PASSWORD_2"),
        *("vault://kv/db1", '"rotated every 90 days"', "required"),
    ],
)
def test_an_ordinary_value_is_not(text):
    assert credentials.kind_of(text, "password") is None
    assert credentials.kind_of(text) is None


def test_the_name_of_an_attribute_counts():
    assert credentials.kind_of(PASSWORD, "db-password")
    assert credentials.kind_of(PASSWORD, "commit") is None


def writes(repo):
    """Every way to write a credential."""
    [id] = repo.add("api IS up")
    repo.cave("act", "--declare", input="action/set HAS action: `?v => api HAS k: ?v`")
    repo.cave("add", "--db", "other.db", "-c", f"db HAS k: {KEY}")
    return [
        ("add", "-c", f"api HAS k: {KEY}"),
        ("import", "--lenient", "-c", f"api IS b ; {KEY}"),
        ("act", "set", f"v={KEY}"),
        ("judge", id, "--status", "disputed", "--reason", f"see {KEY}"),
        ("derive", "-c", f"?a IS up => ?a HAS k: {KEY}"),
        ("sync", "other.db"),
        ("retract", id, "--reason", KEY),
    ]


def test_every_write_notes_a_credential_and_names_the_setting(repo):
    for write in writes(repo):
        said = repo.cave(*write).err
        assert "an AWS access key" in said and "forbid-secrets = true" in said, write
        assert KEY not in said


def test_the_api_logs_the_note(repo, caplog):
    with caplog.at_level(logging.WARNING, "cave_git"):
        KnowledgeBase.repository(repo.path).add(f"api HAS k: {KEY}")
    assert "an AWS access key" in caplog.text


def test_every_write_refuses_a_forbidden_credential(repo):
    repo.write(".cave.toml", "forbid-secrets = true\n")
    attempts, before = writes(repo), repo.text
    for write in attempts:
        said = repo.cave(*write, status=1).err
        assert "forbid-secrets is set" in said and KEY not in said, write
    assert repo.text == before
    repo.text += f"api HAS k: {KEY}\n"
    repo.cave("fmt", status=1)
    repo.cave("repair", status=1)


def test_the_gate_refuses_one_unless_it_is_a_false_alarm(repo):
    repo.add(f"api HAS k: {KEY}", f"docs HAS example: {KEY} #not-a-secret")
    repo.write(".cave.toml", "forbid-secrets = true\n")
    repo.git("add", "--all")
    [finding] = repo.cave("gate", "--json", status=1).json("gate")["findings"]
    assert (finding["line"], finding["code"]) == (2, "forbidden-secret")
    assert KEY not in str(finding)
    repo.add(f"docs HAS other: {KEY} #not-a-secret")


def test_retracting_one_is_allowed_and_does_not_print_it_again(repo):
    ids = repo.add(f"api HAS k: {KEY}", f"api USES {TOKEN}", f"db HAS password: {PASSWORD}")
    repo.write(".cave.toml", "forbid-secrets = true\n")
    repo.save()
    repo.cave("retract", *ids[:2])
    assert "password: [redacted]" in repo.cave("add", "-c", "db HAS password: in-the-vault").err
    assert repo.text.count(KEY) == 1
    for form in ("text", "markdown", "html", "json"):
        review = repo.cave("diff", "--format", form).out
        assert "redacted" in review
        assert not any(secret in review for secret in (KEY, TOKEN, PASSWORD))
    repo.commit()
