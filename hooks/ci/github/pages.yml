  # Publishes the catalogue. Under Settings > Pages, choose GitHub Actions as the source.
  # Check there who can see it: the Pages of a private repository are public unless you say so.
  pages:
    if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
    needs: gate
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      <%= part("github/install.yml") | indent(6) %>
      - name: Write the site
        run: cave-git site --out knowledge-site --branch "$GITHUB_REF_NAME" --max-sensitivity internal
      - uses: actions/upload-pages-artifact@v4
        with:
          path: knowledge-site
      - id: deploy
        uses: actions/deploy-pages@v4
