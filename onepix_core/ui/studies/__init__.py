"""The Race and Architectures pages, and the parts that they share."""
