RELEASE=$({ cave-git --version; echo "$CAVE_GIT_SOURCE"; } | git hash-object --stdin)
