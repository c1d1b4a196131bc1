"""The pretrained parser: it reads a message about any table, and the engine answers."""
