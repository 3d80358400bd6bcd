"""Judge an extraction against the learned profile."""
