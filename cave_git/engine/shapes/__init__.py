"""Checks `EXPECTS` shapes, and reports on the health of a store."""
