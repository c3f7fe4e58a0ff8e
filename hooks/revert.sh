# Git reverts the newest commit without the merge driver, and without the other commit hooks.
# A rebase may replay a revert that a host made, and the gate judges that at the push.
if grep -q '^This reverts commit ' "$1" && [ ! -d "$(git rev-parse --git-path rebase-merge)" ] &&
  ! cave_git gate --quiet; then
  echo "history only grows; run: git reset --merge, then: cave-git revert <commit>" >&2
  exit 1
fi
