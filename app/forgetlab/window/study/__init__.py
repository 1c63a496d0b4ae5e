"""Study mode: many runs, sweeps and their statistics."""
