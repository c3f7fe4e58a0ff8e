import pytest

from tests.sources.helpers import believed, connected
from tests.support import Repo


def owners(repo, text, *paths, host="github"):
    repo.write("CODEOWNERS", text)
    result = repo.cave("owners", "--json", "--host", host, *paths).json("owners")
    return [" ".join(one["owners"]) for one in result["paths"]]


RANKED = "* @acme/all\n/apps/ @acme/web @docs\n/apps/legacy\n"


def test_the_last_match_wins_and_may_name_nobody(repo):
    paths = "a.py", "apps/x", "apps/legacy", "apps/legacy/y", "apps/"
    assert owners(repo, RANKED, *paths) == [
        "@acme/all",
        "@acme/web @docs",
        "",
        "",
        "@acme/web @docs",
    ]


def test_the_claims_keep_the_order_without_numbering_it(repo):
    assert connected(repo, {"CODEOWNERS": RANKED}, format="codeowners") == {
        *(f'"{rule}" IS codeowners-rule' for rule in ("*", "/apps/", "/apps/legacy")),
        *('"*" OWNED-BY "@acme/all"', '"/apps/" OWNED-BY "@acme/web"', '"/apps/" OWNED-BY "@docs"'),
        *('"/apps/" OUTRANKS "*"', '"/apps/legacy" OUTRANKS "/apps/"'),
    }
    repo.write("CODEOWNERS", "# moved down\n\n" + RANKED)
    assert repo.cave("connect").lines == ["s: in step"]


def test_a_host_reads_only_its_first_file(repo):
    for path in (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"):
        repo.write(path, f"* @{path.strip('.').partition('/')[0].lower()}\n")
    assert repo.cave("owners", "a").lines == ["a  @github  (.github/CODEOWNERS:1)"]
    repo.git("remote", "add", "origin", "git@gitlab.example.com:acme/github-tools.git")
    assert repo.cave("owners", "a").lines == ["a  @codeowners  (CODEOWNERS:1)"]
    repo.cave("connect", "--discover")
    assert believed(repo) == {'"*" IS codeowners-rule', '"*" OWNED-BY "@codeowners"'}


def test_github_patterns_are_almost_gitignore(repo):
    text = (
        "docs/* @docs\napps/ @apps\n!apps/x @core\n[a-z].md @no\n\\#a @no\n**/logs @logs\nb bad\n"
    )
    expected = {
        "docs/a.md": "@docs",
        "docs/sub/b.md": "",
        "x/docs/a.md": "",
        "Docs/a.md": "",
        "deep/apps/x": "@apps",
        "apps/x": "@apps",
        "a.md": "",
        "#a": "",
        "a/logs/b/c": "@logs",
    }
    assert owners(repo, text, *expected) == list(expected.values())
    notes = repo.cave("owners", "--host", "github", "a").err
    assert [line[11] for line in notes.splitlines() if "GitHub skips" in line] == [*"3457"]


@pytest.mark.parametrize(
    ("host", "line", "named"),
    [
        ("github", "@acme/web docs@example.com # was @apps", "@acme/web docs@example.com"),
        ("gitlab", "@acme/web/ui d@example.com # was @apps", "@acme/web/ui d@example.com @apps"),
        ("gitlab", "@@maintainer nobody", "@@maintainer"),
    ],
)
def test_splitting_a_line(repo, host, line, named):
    assert owners(repo, f"my\\ docs/ {line}\r\n", "my docs/a", "my", host=host) == [named, ""]


def test_gitlab_sections_are_matched_separately(repo):
    text = "* @all\n^[Docs][2] @writers\ndocs/\n[DOCS]\n!/docs/old/\n*.md @editors\n"
    assert owners(repo, text, "docs/a.txt", "docs/a.md", "docs/old/a.md", host="gitlab") == [
        *("@all @writers", "@all @editors", "@all")
    ]
    assert repo.cave("owners", "docs/a.txt").lines == [
        "docs/a.txt  @all @writers  (CODEOWNERS:1, 3)"
    ]
    found = connected(repo, {"CODEOWNERS": text}, format="codeowners")
    assert '"[docs] docs/" OWNED-BY "@writers"' in found


def test_gitlab_matches_at_any_depth_and_a_folder_needs_its_slash(repo):
    text = "api/a.md @any\n/lib @file\n"
    assert owners(repo, text, "x/api/a.md", "lib", "lib/a", host="gitlab") == ["@any", "@file", ""]


def test_paths_start_from_the_current_folder_and_a_commit_can_be_asked(repo):
    assert "there is no CODEOWNERS file" in repo.cave("owners", "a", status=1).err
    repo.write("CODEOWNERS", "/src/ @old\n")
    below = Repo(repo.write("src/a.py", "").parent)
    repo.save()
    repo.write("CODEOWNERS", "/src/ @new\n")
    assert below.cave("owners", "a.py", ".", "../b").lines == [
        *("src/a.py  @new  (CODEOWNERS:1)", "src/  @new  (CODEOWNERS:1)", "b  no owner")
    ]
    assert "@old" in below.cave("owners", "a.py", "--rev", "HEAD").out
    assert "outside the repository" in below.cave("owners", "../../a", status=1).err
