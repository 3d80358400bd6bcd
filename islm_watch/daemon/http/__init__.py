"""What the daemon serves: its health, metrics and feeds, and the HTTP API."""
