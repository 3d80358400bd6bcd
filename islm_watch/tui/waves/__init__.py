"""A page as the miner sees it."""
