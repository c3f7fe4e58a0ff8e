"""The checks that a commit, a range of commits or a push must pass."""
