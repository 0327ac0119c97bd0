"""The Inspect page: one file a view. Each view is imported when it is opened."""
