"""The three steps of adding a watch."""
