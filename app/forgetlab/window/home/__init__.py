"""Home: where a launch begins, and where experiments, lessons and files are found."""
