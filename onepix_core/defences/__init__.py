"""Wrappers that any model can wear."""
