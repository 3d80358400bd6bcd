"""Fetch, check, store and alert: one check from end to end."""
