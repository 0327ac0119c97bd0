"""The audit's findings, gate and report, and `audit()`, which writes them."""
