"""Alias discovery (§27): proposes names that may be one entity, and merges nothing."""
