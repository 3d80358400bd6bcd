"""Named features, and the one fitted model that weighs them."""
