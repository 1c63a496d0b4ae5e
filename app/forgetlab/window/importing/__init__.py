"""Importing and editing users' own patterns in the window."""
