"""Replies in English, from templates, with a citation for every value."""
