"""Version 1 of a watch's rules: from the URL alone, from an example or from selectors."""
