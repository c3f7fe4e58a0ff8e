git add --all -- knowledge.cave $(ls -d knowledge.d 2>/dev/null)
if ! git diff --cached --quiet; then
  cave-git gate
  git -c user.name=cave-git -c user.email=cave-git@invalid commit --quiet --no-verify \
    --message "$MESSAGE"
  # If the branch has moved on meanwhile, the job of that push does this work.
  git push --quiet --no-verify "$REMOTE" "HEAD:refs/heads/$BRANCH" || {
    git fetch --quiet "$REMOTE" "refs/heads/$BRANCH"
    test "$(git rev-parse FETCH_HEAD)" != "$(git rev-parse HEAD^)"
  }
fi
