# A source that cannot be read fails the job, but only after the others are committed.
cave-git connect || FAILED=yes
cave-git derive || FAILED=yes
git add --all -- knowledge.cave $(ls -d knowledge.d 2>/dev/null)
if ! git diff --cached --quiet; then
  cave-git gate
  git -c user.name=cave-git -c user.email=cave-git@invalid commit --quiet --no-verify \
    --message "Bring the knowledge in step with its sources"
  # If the branch has moved on meanwhile, the job of that push does this work.
  git push --quiet --no-verify "$REMOTE" "HEAD:refs/heads/$BRANCH" || {
    git fetch --quiet "$REMOTE" "refs/heads/$BRANCH"
    test "$(git rev-parse FETCH_HEAD)" != "$(git rev-parse HEAD^)"
  }
fi
test -z "${FAILED:-}"
