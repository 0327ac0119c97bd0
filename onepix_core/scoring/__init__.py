"""Edits in, logits out."""
