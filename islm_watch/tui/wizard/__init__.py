"""Adding a watch, step by step."""
