# Turns what was edited in the browser into history, on the branch of a merge request. It needs a
# token of scope `write_repository` in the CI variable CAVE_PUSH_TOKEN, which must not be protected.
knowledge-repair:
  extends: .cave-git
  script:
    - |
      if [ "${REQUEST%!*}" != "${CI_MERGE_REQUEST_SOURCE_PROJECT_PATH:-$CI_PROJECT_PATH}" ] || [ -z "$TARGET" ]; then
        echo "This is no merge request from within the project, so nothing is repaired."
        exit 0
      fi
      : "${CAVE_PUSH_TOKEN:?set this CI variable to a token that may push}"
      REMOTE=${CI_REPOSITORY_URL/:\/\/*@/://oauth2:$CAVE_PUSH_TOKEN@}
      BRANCH=${CI_MERGE_REQUEST_SOURCE_BRANCH_NAME:-$CI_COMMIT_BRANCH}
      # A merged results pipeline starts from a merge that must not be pushed.
      git checkout --quiet --detach "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}"
      <%= part("repair.sh") | indent(6) %>
