"""Lessons, which are Markdown with links that set the window up."""
