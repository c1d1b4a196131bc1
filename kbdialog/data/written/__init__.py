"""Synthetic tables with model-written, model-labelled conversations. See `notation.md`."""
