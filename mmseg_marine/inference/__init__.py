"""Loading a model and running it."""
