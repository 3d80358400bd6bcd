"""What was learned of a watch, beside one run."""
