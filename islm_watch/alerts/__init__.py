"""Decide what to tell whom, and deliver it."""
