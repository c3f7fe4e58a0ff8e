"""What each page of the catalogue shows. The store is narrowed, so nothing hidden is counted."""
