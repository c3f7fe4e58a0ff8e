# Gates each pull request and each push to main, and publishes what changed in belief.
# Save as .github/workflows/knowledge.yml, and fill in CAVE_GIT_SOURCE.
name: knowledge

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

env:
  # Where pip finds cave-git: git+URL@COMMIT, or a path. It is not on PyPI.
  CAVE_GIT_SOURCE: ""

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      BASE: >-
        ${{ github.base_ref && format('origin/{0}', github.base_ref)
        || github.event.merge_group.base_sha || github.event.before }}
    steps:
      # For a pull request this is the merged result, so the merge is judged too.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install cave-git
        id: install
        run: pip install "${CAVE_GIT_SOURCE:?fill it in at the top of this workflow}"
      - name: Gate
        run: cave-git gate --format github "$BASE..HEAD"
      - name: Review
        id: review
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.base_ref }}
        run: |
          cave-git diff "$BASE...HEAD" --format markdown --out "$RUNNER_TEMP/review.md"
          cat "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"
      # A fork's token cannot comment; its review is on the summary page of the run.
      - name: Comment
        if: >-
          !cancelled() && steps.review.outcome == 'success'
          && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          git diff --quiet "$BASE...HEAD" -- knowledge.cave knowledge.d .cave.toml ||
            gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/review.md"
