"""Compare a list of records with the known ones."""
