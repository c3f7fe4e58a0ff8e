"""Whole commands, timed against yardsticks from the same run. See docs/reference/performance.md."""
