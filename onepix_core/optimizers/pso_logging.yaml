# Logging settings for pyswarms that change nothing.
version: 1
incremental: true
