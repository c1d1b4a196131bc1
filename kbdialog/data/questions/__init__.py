"""Questions that people wrote about tables, with their SQL as our queries."""
