"""What comes before the window: a display, the application and the reporting of faults."""
