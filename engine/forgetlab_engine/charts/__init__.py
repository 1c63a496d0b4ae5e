"""Charts described once, as data, and drawn into files."""
