"""The catalogue in a browser: served as it changes, or written as a static site."""
