# A source that cannot be read fails the job, but only after the others are committed.
cave-git connect || FAILED=yes
cave-git derive || FAILED=yes
MESSAGE="Bring the knowledge in step with its sources"
<%= part("push.sh") %>
test -z "${FAILED:-}"
