"""Get a watch's pages, politely and within limits."""
