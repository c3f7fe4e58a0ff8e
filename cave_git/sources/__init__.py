"""Fills the knowledge from the files that a team already keeps, and keeps it in step with them."""
