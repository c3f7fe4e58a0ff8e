# Commits what the sources state and the rules conclude. It needs a token of scope
# `write_repository`, which may push to the default branch, in the CI variable CAVE_PUSH_TOKEN.
knowledge-connect:
  extends: .cave-git
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      : "${CAVE_PUSH_TOKEN:?set this CI variable to a token that may push}"
      REMOTE=${CI_REPOSITORY_URL/:\/\/*@/://oauth2:$CAVE_PUSH_TOKEN@}
      BRANCH=$CI_DEFAULT_BRANCH
      <%= part("connect.sh") | indent(6) %>
