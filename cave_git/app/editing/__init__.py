"""What an editor asks about text that may not be saved. Nothing here writes a file.

A `Workspace` holds the open buffers, and gives a `View` of the knowledge as one of them has it.
Each request runs on a view.
"""
