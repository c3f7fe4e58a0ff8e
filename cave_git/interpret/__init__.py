"""Judgements and hypotheses, kept as ordinary claims, and analysis of the graph that they leave."""
