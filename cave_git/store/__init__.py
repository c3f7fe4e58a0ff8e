"""Rows in SQLite: the §13 store, as a file of its own or as a scratch index of the text."""
