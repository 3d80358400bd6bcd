"""What a page could be read as: its lists, their columns, and the paths to both."""
