"""`harden`, and what it found in words."""
