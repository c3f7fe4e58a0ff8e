  # Turns what was edited in the browser into history, on the branch of a pull request.
  # A push with the workflow's own token starts no checks; one with CAVE_PUSH_TOKEN does.
  repair:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      <%= part("github/install.yml") | indent(6) %>
      - name: Repair and commit
        env:
          GH_TOKEN: ${{ secrets.CAVE_PUSH_TOKEN || github.token }}
          BRANCH: ${{ github.event.pull_request.head.ref }}
        run: |
          REMOTE=${GITHUB_SERVER_URL/:\/\//://x-access-token:$GH_TOKEN@}/$GITHUB_REPOSITORY
          BASE=refs/remotes/origin/$GITHUB_BASE_REF
          <%= part("repair.sh") | indent(10) %>
