# BASE is the commit whose settings apply: the tip of TARGET or, without one, the old tip.
if [ -n "$TARGET" ]; then
  git fetch --quiet "$UPSTREAM" "refs/heads/$TARGET"
  BASE=$(git rev-parse FETCH_HEAD)
elif git cat-file -e "$BEFORE" 2>/dev/null || git fetch --quiet "$UPSTREAM" "$BEFORE" 2>/dev/null; then
  BASE=$BEFORE  # after a forced push, only the host has it
else
  echo "There is no old tip to compare with, so all of the history is judged."
  BASE=$(git rev-parse HEAD | tr 1-9a-f 0)
fi
