"""The three models, and what they share: checkpoints, tokens and the guard on facts."""
