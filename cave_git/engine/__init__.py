"""Queries, shapes, rules and every way of appending. They work on any Store, and know no git."""
