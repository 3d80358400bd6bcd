"""The islm-watch command."""
