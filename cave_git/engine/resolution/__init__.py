"""Decides between sources that speak of the same fact."""
