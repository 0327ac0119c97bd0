"""Hardening a user’s model: the images, the plan, and the attacks before and after."""
