"""Rewrite a rule tree for a redesigned page, where the evidence is clear."""
