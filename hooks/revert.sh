# Git reverts the newest commit without the merge driver, and without the other commit hooks.
if grep -q '^This reverts commit ' "$1" && ! cave_git gate --quiet; then
  echo "history only grows; run: git reset --merge, then: cave-git revert <commit>" >&2
  exit 1
fi
