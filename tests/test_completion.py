"""The completion scripts, loaded into the real shells."""

import os
import shutil
import sysconfig

import pytest

PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

#: Each prints what the shell would offer for the line in $LINE.
OFFERS = {
    "bash": """
        eval "$(cave-git completion bash)"
        COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        if [ "$COMP_WORDS" = git ]; then _git_cave
        else set -- $(complete -p cave-git); "${@: -2:1}" cave-git; fi
        printf '%s\\n' "${COMPREPLY[@]}"
    """,
    # zsh completes only on a terminal, so its two ways of offering a word print it instead.
    "zsh": """
        autoload compinit; compinit -u -D
        eval "$(cave-git completion zsh)"
        compadd() { print -l ${(P)@[-1]} }
        _describe() { print -l ${${(P)3}%%:*} }
        words=(${=LINE}); CURRENT=$#words
        $_comps[cave-git]
    """,
    "fish": """
        cave-git completion fish | source
        complete --do-complete "$LINE" | cut -f 1
    """,
}


def offered(repo, shell, line):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not on PATH")
    environment = {"PATH": PATH, "LINE": line, "HOME": str(repo.path.parent)}
    return repo.run(shell, "-c", OFFERS[shell], env=environment).out.split()


@pytest.mark.parametrize("shell", OFFERS)
def test_a_shell_completes_commands_and_revisions(repo, shell):
    repo.git("branch", "topic")
    assert offered(repo, shell, "cave-git ba") == ["backup"]
    assert offered(repo, shell, "cave-git gate main...to") == ["main...topic"]


@pytest.mark.parametrize(
    ("line", "words"),
    [("cave-git generate --lang p", ["python"]), ("git cave gate --for", ["--format"])],
)
def test_options_and_their_choices_complete(repo, line, words):
    assert offered(repo, "bash", line) == words


def test_outside_a_repository_no_branch_is_offered(folder):
    assert offered(folder, "bash", "cave-git gate m") == []
