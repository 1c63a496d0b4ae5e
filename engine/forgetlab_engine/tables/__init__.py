"""A study as tables and as text."""
