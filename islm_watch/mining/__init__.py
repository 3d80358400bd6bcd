"""Find the lists on a page, and their columns, from its indent contour."""
