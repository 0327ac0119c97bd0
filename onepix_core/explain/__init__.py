"""Why an attack works."""
