"""Changing a watch: its settings, and the forms for them."""
