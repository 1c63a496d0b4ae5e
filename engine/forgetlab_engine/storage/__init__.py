"""Saved results, results folders and exported weights."""
