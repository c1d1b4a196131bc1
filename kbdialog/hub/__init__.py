"""Cards for checkpoints."""
