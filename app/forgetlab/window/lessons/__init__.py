"""Lessons in the side panel."""
