"""The records of a watch, or of a tag."""
