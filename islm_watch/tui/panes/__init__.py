"""The tabs of one watch."""
