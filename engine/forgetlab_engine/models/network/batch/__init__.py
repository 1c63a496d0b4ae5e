"""Learning in mini-batches: a gradient, then its modifiers, then an optimiser's step."""
