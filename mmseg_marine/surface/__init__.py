"""What a boat needs from a water mask: the waterline, obstacles and their positions, steady over time."""
