"""Alias discovery: proposes names that may be one entity, and merges nothing."""
