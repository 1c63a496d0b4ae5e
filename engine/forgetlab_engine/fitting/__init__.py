"""Finding the settings at which an experiment best matches people's data."""
