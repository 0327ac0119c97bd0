"""Classifiers and their records."""
