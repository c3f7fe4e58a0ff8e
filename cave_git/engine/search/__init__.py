"""Finds claims by their words or by their meaning."""
