"""The read-only browser view (§30)."""
