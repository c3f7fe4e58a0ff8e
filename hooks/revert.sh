# Git reverts the newest commit without the merge driver, and without the other commit hooks.
if cave_python=$(git config --local cave.python) && grep -q '^This reverts commit ' "$1"; then
  "$cave_python" -P -m cave_git gate --quiet || {
    echo "history only grows; run: git reset --merge, then: cave-git revert <commit>" >&2
    exit 1
  }
fi
