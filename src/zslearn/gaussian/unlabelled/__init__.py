"""Learning from a pile of unlabelled rows, as a correction to the model without it."""
