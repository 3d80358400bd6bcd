"""The YAML watches: reading, validating and editing them."""
