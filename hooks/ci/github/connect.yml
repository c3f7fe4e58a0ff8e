  # Commits what the sources state and the rules conclude. The token must be allowed to push.
  connect:
    if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      <%= part("github/install.yml") | indent(6) %>
      - name: Connect, derive and commit
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          REMOTE=${GITHUB_SERVER_URL/:\/\//://x-access-token:$GH_TOKEN@}/$GITHUB_REPOSITORY
          BRANCH=$GITHUB_REF_NAME
          <%= part("connect.sh") | indent(10) %>
