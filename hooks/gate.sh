# Refuse a commit that breaks the knowledge. Does nothing where `cave-git init` was not run.
if cave_python=$(git config --local cave.python); then
  command -v "$cave_python" >/dev/null || echo "cave-git has moved; run: cave-git init" >&2
  "$cave_python" -P -m cave_git gate --quiet || exit 1
fi
