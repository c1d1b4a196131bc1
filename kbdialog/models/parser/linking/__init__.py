"""Tie the words of a message to a table's values, amounts and headers."""
