"""The knowledge as git holds it: revisions, the work tree, merges, the gate and review."""
