# Gates each merge request and each push to the default branch, and publishes what changed in
# belief. Add these jobs to .gitlab-ci.yml, and fill in CAVE_GIT_SOURCE.
.cave-git:
  image: python:3.12
  variables:
    # Where pip finds cave-git: git+URL@COMMIT, or a path. It is not on PyPI.
    CAVE_GIT_SOURCE: ""
    GIT_DEPTH: "0"
  before_script:
    - pip install "${CAVE_GIT_SOURCE:?fill it in, in .gitlab-ci.yml}"
    - BASE=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}

knowledge-gate:
  extends: .cave-git
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - cave-git gate "${BASE:-$CI_COMMIT_BEFORE_SHA}..HEAD"

# The merge request links to the review. With a token of scope `api` in the CI variable
# CAVE_REVIEW_TOKEN, the review is also posted as a comment.
knowledge-review:
  extends: .cave-git
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [knowledge.cave, knowledge.d/*, .cave.toml]
  script:
    - cave-git diff "$BASE...HEAD" --format markdown --out knowledge-review.md
    - |
      if [ -n "$CAVE_REVIEW_TOKEN" ]; then
        curl --silent --show-error --fail --output /dev/null \
          --header "PRIVATE-TOKEN: $CAVE_REVIEW_TOKEN" --data-urlencode body@knowledge-review.md \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
  artifacts:
    expose_as: knowledge review
    paths: [knowledge-review.md]
