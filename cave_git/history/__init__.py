"""What commits did to the knowledge: log, blame, review and revert."""
