"""The published scoring protocols, as `evaluate` metrics."""
