"""Each use case, once: a request whose `run` takes a `Source` and returns a typed result.

The front ends build a request, run it, and show the result. They hold no logic of their own.
"""
