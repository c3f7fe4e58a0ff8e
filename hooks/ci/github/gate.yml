  gate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      # For a pull request this is the merged result, so the merge is judged too.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      <%= part("github/install.yml") | indent(6) %>
      - name: Find the base
        id: base
        env:
          GH_TOKEN: ${{ github.token }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
          BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        run: |
          UPSTREAM=${GITHUB_SERVER_URL/:\/\//://x-access-token:$GH_TOKEN@}/$GITHUB_REPOSITORY
          TARGET=$GITHUB_BASE_REF
          if [ "$GITHUB_EVENT_NAME" = push ] && [ "$GITHUB_REF_NAME" != "$DEFAULT_BRANCH" ]; then
            TARGET=$DEFAULT_BRANCH
          fi
          <%= part("base.sh") | indent(10) %>
          echo "BASE=$BASE" >> "$GITHUB_ENV"
      - name: Name the cache
        run: |
          <%= part("release.sh") | indent(10) %>
          TEXT=$(git ls-tree HEAD -- knowledge.cave knowledge.d | git hash-object --stdin)
          printf '%s\n' "RELEASE=$RELEASE" "TEXT=$TEXT" "CACHE=$RUNNER_TEMP/cave-git" >> "$GITHUB_ENV"
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ${{ env.CACHE }}
          key: cave-git-${{ env.RELEASE }}-${{ env.TEXT }}
          restore-keys: cave-git-${{ env.RELEASE }}-
      - name: Unpack the cache
        run: |
          <%= part("cache-restore.sh") | indent(10) %>
      - name: Gate
        run: cave-git gate --format github "$BASE..HEAD"
      - name: Review
        id: review
        if: ${{ !cancelled() && steps.base.outcome == 'success' && github.base_ref }}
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
          REVIEW=$RUNNER_TEMP/review.md
          <%= part("comment.sh") | indent(10) %>
      # Only the default branch saves a cache. Every other run only reads it.
      - name: Pack the cache
        id: pack
        if: >-
          github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
          && steps.cache.outputs.cache-hit != 'true'
        run: |
          <%= part("cache-save.sh") | indent(10) %>
      - uses: actions/cache/save@v4
        if: steps.pack.outcome == 'success'
        with:
          path: ${{ env.CACHE }}
          key: cave-git-${{ env.RELEASE }}-${{ env.TEXT }}
