# Edits, deletions and reverts on the branch become appended rows, and typed lines get ids.
cave-git repair --from "$(git merge-base "$BASE" HEAD)"
MESSAGE="Turn hand edits into history"
<%= part("push.sh") %>
cave-git gate "$BASE..HEAD"
