import click
from click.shell_completion import get_completion_class

from cave_git.cli import output

#: Git's own completion calls this function for `git cave`.
_THROUGH_GIT = {
    "bash": """
_git_cave() {
    local at=${__git_cmd_idx:-1}
    local COMP_WORDS=("${COMP_WORDS[@]:at}") COMP_CWORD=$((COMP_CWORD - at))
    _cave_git_completion cave-git
}
"""
}


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script with which a shell completes commands, options and revisions.

    \b
    bash, in ~/.bashrc:                  eval "$(cave-git completion bash)"
    zsh, in ~/.zshrc after compinit:     eval "$(cave-git completion zsh)"
    fish, in ~/.config/fish/config.fish: cave-git completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None  # click has these three
    script = completer(context.find_root().command, {}, "cave-git", "_CAVE_GIT_COMPLETE").source()
    output.data((script + _THROUGH_GIT.get(shell, "")).encode())
