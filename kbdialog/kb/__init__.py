"""Tables, reading them, and finding their values in text. Nothing here needs torch."""
