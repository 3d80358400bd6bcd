"""Repairs: their history, their evidence and their questions."""
