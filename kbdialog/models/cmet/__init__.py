"""CMET: Gou, Lei and Liu, a Transformer with a context-aware memory of the table."""
