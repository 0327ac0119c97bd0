"""`attack()`, with its settings, its result and its links."""
