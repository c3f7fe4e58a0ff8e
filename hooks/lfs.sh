# Git LFS cannot add its own line to a hook that exists, and a push would then upload no file.
if [ -n "$cave_refs" ] && ! grep -q '^[^#]*git.lfs pre-push "\$@"' "$0" &&
  { [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null; }; then
  command -v git-lfs >/dev/null || echo "this clone uses Git LFS, so put git-lfs on PATH" >&2
  printf '%s\n' "$cave_refs" | git lfs pre-push "$1" "$2" || exit 1
fi
