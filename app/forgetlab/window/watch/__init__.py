"""Watch mode: one run, live."""
