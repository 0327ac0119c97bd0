"""The car-colour study's tables, charts and report."""
