#!/bin/sh
# Refuse a push that breaks the knowledge, whatever the sender has installed or skipped.
# Runs the Python that `git config cave.python` names, or else python3. Without cave-git there,
# every push is refused.
cave_python=$(git config cave.python || echo python3)
cave_refs=$(cat)
printf '%s\n' "$cave_refs" | "$cave_python" -P -m cave_git gate -q --hook pre-receive || exit 1
# The rest of the hook gets the same input.
exec <<CAVE_REFS
$cave_refs
CAVE_REFS
