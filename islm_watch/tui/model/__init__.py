"""What the screens show and do, without any widget."""
