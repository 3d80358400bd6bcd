"""Reading other monitors' files as data: nothing in them is ever run."""
