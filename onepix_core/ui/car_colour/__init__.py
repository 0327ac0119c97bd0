"""The Car colour page."""
