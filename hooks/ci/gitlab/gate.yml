# With no rules of its own, this job joins the project's pipelines and starts no second one.
# With a token of scope `api` in the CI variable CAVE_REVIEW_TOKEN, the review is also a comment.
knowledge-gate:
  extends: .cave-git
  script:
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
