"""Sample sites that change, go down and get redesigned."""
