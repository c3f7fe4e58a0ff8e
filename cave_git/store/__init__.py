"""Keeps rows in SQLite, in a file of their own or as a scratch index. All the SQL is here."""
