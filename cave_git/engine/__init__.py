"""What the rows mean: queries, shapes and every way of appending. Works on any Store."""
