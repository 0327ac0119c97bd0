"""Apart from the rest, so that `--help` can show them without importing PyTorch."""

DEFAULT_MINUTES = 15.0
DEFAULT_MAX_LOSS = 2.0
