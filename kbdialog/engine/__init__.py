"""The exact half of the assistant: queries, state, SQL and cited replies. It needs no torch."""
