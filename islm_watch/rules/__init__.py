"""Rule trees: how they are learned, stored and run."""
