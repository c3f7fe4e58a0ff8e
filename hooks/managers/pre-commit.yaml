repo: local
hooks:
  - id: cave-git-gate
    name: cave-git gate
    language: system
    stages: [pre-commit, pre-merge-commit, pre-push]
    always_run: true
    pass_filenames: false
    # In a clone where `cave-git init` was run, its own hook has just done this.
    entry: |
      sh -c '
      hook=pre-commit
      if env | grep -q ^GITHEAD_; then hook=pre-merge-commit; fi
      if [ -n "$PRE_COMMIT_REMOTE_BRANCH" ]; then hook=pre-push; set -- --hook pre-push; fi
      if python=$(git config --local cave.python); then
        grep -qs "^# >>> cave-git" "$(git rev-parse --git-path hooks)/$hook.legacy" ||
          "$python" -P -m cave_git gate --quiet "$@"
      elif command -v cave-git >/dev/null; then
        cave-git gate --quiet "$@"
      fi'
