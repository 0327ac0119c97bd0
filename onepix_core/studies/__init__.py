"""Many attacks at once: the engine, its statistics, and the audit with its report."""
