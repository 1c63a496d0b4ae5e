"""Runs of several conditions on one time axis, and what to say of them."""
