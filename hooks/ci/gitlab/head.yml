
# Gates each pipeline's commits, and publishes what changed in belief.
# Add this to .gitlab-ci.yml, and fill in CAVE_GIT_SOURCE.
.cave-git:
  image: python:3.12
  stage: <%= stage | tojson %>  # any stage of this project will do
  needs: []
  variables:
    # Where pip finds cave-git: git+URL@COMMIT, or a path. It is not on PyPI.
    CAVE_GIT_SOURCE: ""
    GIT_DEPTH: "0"
  before_script:
    - pip install "${CAVE_GIT_SOURCE:?fill it in, in .gitlab-ci.yml}"
    - |
      # A fork's merge request has its target in another project.
      UPSTREAM=${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}${CI_MERGE_REQUEST_PROJECT_PATH:-$CI_PROJECT_PATH}.git
      BEFORE=$CI_COMMIT_BEFORE_SHA
      TARGET=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
      if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then TARGET=; fi
      export REQUEST=${CI_OPEN_MERGE_REQUESTS%%,*}
      if [ -n "$CI_MERGE_REQUEST_IID" ]; then REQUEST="$CI_MERGE_REQUEST_PROJECT_PATH!$CI_MERGE_REQUEST_IID"; fi
      <%= part("base.sh") | indent(6) %>

