"""The formats of declared sources. Each writes claim text, with the line that it comes from."""
