"""Mends a work tree after hand edits or a conflict, and loses no row."""
