"""Typed values as people spell them. These readers serve cells and messages alike.

Each takes the convention that settles its ambiguous spellings, and gives a `Value` or None.
"""
