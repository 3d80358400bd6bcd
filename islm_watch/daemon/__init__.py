"""Run the checks on schedule."""
