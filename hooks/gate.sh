# Refuse a commit that breaks the knowledge.
cave_git gate --quiet || exit 1
