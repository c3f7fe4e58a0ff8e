- uses: actions/setup-python@v6
  with:
    python-version: "3.12"
- name: Install cave-git
  run: pip install "${CAVE_GIT_SOURCE:?fill it in at the top of this workflow}"
