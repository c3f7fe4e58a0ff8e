"""Sets a clone up, and checks that it still is."""
