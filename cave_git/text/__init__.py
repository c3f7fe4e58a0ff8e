"""Rows and edges to annotated text and back (§28.4), with no database involved."""
