"""Follows the lines that claims cite, and says whether they are still what they were."""
