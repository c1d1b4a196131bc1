"""Training with recipes as data, and scoring the result."""
