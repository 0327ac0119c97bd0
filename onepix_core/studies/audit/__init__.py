"""The audit: a study of a user's own images, with a report."""
