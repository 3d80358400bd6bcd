"""From labelled pages to feature rows, and from the rows to the shipped model."""
