# always_run: a hook that is chosen by file name is skipped when that file is deleted.
- id: cave-git-gate
  name: cave-git gate
  description: Refuse a commit or merge that breaks the knowledge's history, layout or shapes.
  entry: cave-git gate --quiet
  language: python
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
- id: cave-git-gate-push
  name: cave-git gate (push)
  description: Refuse a push whose commits break the knowledge's history, layout or shapes.
  entry: cave-git gate --quiet --hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
