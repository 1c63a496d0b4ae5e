"""Forms made from the settings classes, and the panel that edits an experiment with them."""
