# Runs the Python that `cave-git init` noted, or else the cave-git on PATH, if there is one.
cave_git() {
  if cave_python=$(git config --local cave.python); then
    command -v "$cave_python" >/dev/null || echo "cave-git has moved; run: cave-git init" >&2
    "$cave_python" -P -m cave_git "$@"
  elif command -v cave-git >/dev/null; then
    cave-git "$@"
  fi
}
