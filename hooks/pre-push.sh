# Refuse a push that breaks the knowledge: rebase, cherry-pick and revert run no commit hook.
if cave_refs=$(cat) && [ -n "$cave_refs" ]; then
  cave_git gate --quiet --hook pre-push <<CAVE_REFS || exit 1
$cave_refs
CAVE_REFS
  # The rest of the hook gets the same input.
  exec <<CAVE_REFS
$cave_refs
CAVE_REFS
fi
