"""Reads and writes the knowledge through git: revisions, the work tree and the merge driver."""
