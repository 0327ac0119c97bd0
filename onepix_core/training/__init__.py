"""Training the bundled models and the variants."""
