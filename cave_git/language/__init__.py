"""The CAVE language: lines to claims and back. Knows nothing of files, stores or git."""
