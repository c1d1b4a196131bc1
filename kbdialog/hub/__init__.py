"""Cards, and sharing checkpoints and data sets."""
