"""From fetched bytes to the tree that a browser would build, and its visible text."""
