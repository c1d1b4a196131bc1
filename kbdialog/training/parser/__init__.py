"""Train and score the parser."""
