# Gates each pull request and each push, and publishes what changed in belief.
# Save as .github/workflows/knowledge.yml, and fill in CAVE_GIT_SOURCE.
name: knowledge

on:
  pull_request:
  merge_group:
  push:
    branches: ["**"]

permissions:
  contents: read

env:
  # Where pip finds cave-git: git+URL@COMMIT, or a path. It is not on PyPI.
  CAVE_GIT_SOURCE: ""

jobs:
