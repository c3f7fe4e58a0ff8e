# A cherry-pick copies whole segments, which may hold rows of commits that this branch lacks.
if git rev-parse --quiet --verify CHERRY_PICK_HEAD^ >/dev/null &&
  ! git diff-index --quiet --cached HEAD -- knowledge.d &&
  ! git diff-tree --quiet -r --diff-filter=DM CHERRY_PICK_HEAD^ HEAD -- knowledge.cave knowledge.d
then
  cave_git gate --quiet --hook prepare-commit-msg || exit 1
fi
