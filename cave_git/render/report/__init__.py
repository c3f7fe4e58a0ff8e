"""Cited reports from Markdown templates (§31)."""
