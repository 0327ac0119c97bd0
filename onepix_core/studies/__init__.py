"""Many attacks at once: the engine and its statistics, which the audit and the labs build on."""
