# Runs the Python that `cave-git init` noted, and does nothing in a clone where that was not run.
cave_git() {
  cave_python=$(git config --local cave.python) || return 0
  command -v "$cave_python" >/dev/null || echo "cave-git has moved; run: cave-git init" >&2
  "$cave_python" -P -m cave_git "$@"
}
