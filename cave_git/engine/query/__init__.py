"""Answers CAVE-Q queries, and finds rows by id, claim or entity."""
