"""Interpretation and analysis: a layer of ordinary claims, and the graph that they leave."""
