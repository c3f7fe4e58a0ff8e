# With no rules of its own, this job joins the project's pipelines and starts no second one.
# With a token of scope `api` in the CI variable CAVE_REVIEW_TOKEN, the review is also a comment.
knowledge-gate:
  extends: .cave-git
  cache: {key: cave-git, paths: [.cave-git-cache], unprotect: true, policy: pull}
  script:
    - |
      CACHE=.cave-git-cache
      <%= part("release.sh") | indent(6) %>
      <%= part("cache-restore.sh") | indent(6) %>
    - cave-git gate "$BASE..HEAD" || REFUSED=yes
    - |
      REVIEW=knowledge-review.md
      if [ -n "$TARGET" ] && git merge-base "$BASE" HEAD >/dev/null; then
        cave-git diff "$BASE...HEAD" --format markdown --out "$REVIEW"
      fi
    - |
      if [ -n "$CAVE_REVIEW_TOKEN" ] && [ -n "$REQUEST" ] && [ -f "$REVIEW" ]; then
      <%= part("comment.sh") | indent(6) %>
      fi
    - test -z "$REFUSED"
  artifacts:
    when: always
    expose_as: knowledge review
    paths: [knowledge-review.md]

# Any branch can write to a GitLab cache that requests can read, so the default branch signs it.
# Set two CI variables of type File: CAVE_CACHE_PRIVATE_KEY, protected, and CAVE_CACHE_PUBLIC_KEY.
knowledge-cache:
  extends: .cave-git
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CAVE_CACHE_PRIVATE_KEY
  cache: {key: cave-git, paths: [.cave-git-cache], unprotect: true, policy: push}
  script:
    - |
      CACHE=.cave-git-cache
      <%= part("release.sh") | indent(6) %>
      <%= part("cache-save.sh") | indent(6) %>
