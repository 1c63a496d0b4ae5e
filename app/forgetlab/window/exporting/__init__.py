"""Figures, tables and animations, from the window to files."""
