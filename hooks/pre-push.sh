# Refuse a push that breaks the knowledge: rebase, cherry-pick and revert run no commit hook.
if cave_python=$(git config --local cave.python) && cave_refs=$(cat) && [ -n "$cave_refs" ]; then
  command -v "$cave_python" >/dev/null || echo "cave-git has moved; run: cave-git init" >&2
  printf '%s\n' "$cave_refs" | "$cave_python" -P -m cave_git gate -q --hook pre-push || exit 1
  # The rest of the hook gets the same input.
  exec <<CAVE_REFS
$cave_refs
CAVE_REFS
fi
